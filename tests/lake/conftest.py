import pytest

from harness import Cluster, Dataset
from harness.store import Minio, SeaweedFS


@pytest.fixture(scope="session")
def minio():
    with Minio() as server:
        yield server


@pytest.fixture(scope="session")
def seaweedfs():
    with SeaweedFS() as server:
        yield server


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Three workers on one folder. Each test adds tables of its own."""
    data = Dataset.over(tmp_path_factory.mktemp("lake"), workers=3)
    with Cluster(data) as cluster:
        yield cluster, data.folders[0]


@pytest.fixture
def cluster(shared):
    return shared[0]


@pytest.fixture
def folder(shared, request):
    """For a table that is named like the test."""
    return shared[1] / "".join(letter if letter.isalnum() else "_" for letter in request.node.name.lower())
