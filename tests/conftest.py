import pytest
from hypothesis import settings

import featcomb_app
from featcomb_app.parallel.thread_limits import single_threaded
from tests.pictures import texture_folder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FEATCOMB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def train_folder(tmp_path_factory):
    return texture_folder(tmp_path_factory.mktemp("train"), range(12))


@pytest.fixture(scope="session")
def test_folder(tmp_path_factory):
    return texture_folder(tmp_path_factory.mktemp("held-back"), range(100, 106))


@pytest.fixture(scope="session")
def model_path(tmp_path_factory, train_folder):
    path = tmp_path_factory.mktemp("model") / "textures.model"
    featcomb_app.train(train_folder).save(path)
    return path


@pytest.fixture(scope="module")
def one_thread():
    """For tests of what the product runs under this limit. Idle BLAS threads would spin on busy cores."""
    with single_threaded():
        yield
