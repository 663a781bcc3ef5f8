import pytest
from installs import find_wheel, pip_install


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """An environment with the wheel in it."""
    return pip_install(tmp_path_factory.mktemp("wheel") / "my 环境", find_wheel())
