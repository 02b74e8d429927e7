import pytest

from harness.lake.convert import convert
from harness.store_cluster import store_cluster
from harness.tpc import Suite


@pytest.mark.full
@pytest.mark.parametrize("format", ["iceberg", "delta"])
def test_tpch_in_a_store(format, minio, tmp_path):
    suite, url = Suite("tpch", 1), minio.bucket()
    data = suite.shared(2)
    convert(data.folders[0], tmp_path, format, data.oracle)
    minio.upload(tmp_path, url)
    with store_cluster(url, minio.environment, data.oracle, settings={"fallback": "error"}) as cluster:
        for sql in suite.queries().values():
            cluster.check(sql)
