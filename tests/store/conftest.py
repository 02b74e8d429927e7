import pytest

from harness.store import Minio, SeaweedFS
from harness.store_proxy import StoreProxy


@pytest.fixture(scope="session")
def minio():
    with Minio() as server:
        yield server


@pytest.fixture(scope="session")
def seaweedfs():
    with SeaweedFS() as server:
        yield server


@pytest.fixture(params=["minio", "seaweedfs"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def proxy(minio):
    with StoreProxy(minio) as server:
        yield server
