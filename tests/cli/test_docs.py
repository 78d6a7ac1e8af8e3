"""The manual's links lead somewhere, and its walk-throughs run as written."""

import os
import re
import subprocess

import pytest

from support import PROGRAM, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    assert page.name in (ROOT / "README.md").read_text() + "README.md"
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    "page, outputs",
    [
        ("getting-started.md", {"plots.csv", "map.png"}),
        ("scanning.md", {"tracks.csv", "ppi.png"}),
        ("jammer.md", {"plots.csv", "after.png"}),
    ],
)
@pytest.mark.lengthy
def test_commands_run(tmp_path, page, outputs):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))
    (tmp_path / "config").symlink_to(ROOT / "config")
    environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, check=True)
    assert outputs | {"report.html"} <= {path.name for path in tmp_path.iterdir()}
