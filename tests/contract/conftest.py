import pytest

from tests.support import servers


@pytest.fixture(scope="session")
def crds(upstream):
    return servers.read_crds(upstream)


@pytest.fixture(scope="session")
def api(tmp_path_factory, crds):
    with servers.api_server(tmp_path_factory.mktemp("apiserver"), crds) as server:
        yield server
