import pytest

from installing import make


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation of this build, staged with DESTDIR and then moved to its PREFIX."""
    folder = tmp_path_factory.mktemp("installed")
    make("install", f"PREFIX={folder}/prefix", f"DESTDIR={folder}/staging")
    assert not (folder / "prefix").exists()
    return (folder / "staging" / folder.relative_to("/") / "prefix").rename(folder / "prefix")
