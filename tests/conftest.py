import pytest

from harness import Cluster


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """Shows the logs of clusters that outlive a failed test, as those of a module's fixture do."""
    report = (yield).get_result()
    if report.failed:
        report.sections += [("cluster logs", cluster.logs()) for cluster in Cluster.live]
