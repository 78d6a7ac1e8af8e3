"""Sums JUnit reports into one closing line, and fails unless some tests ran and all of them passed."""

import sys
from xml.etree import ElementTree


def main(paths: list[str]) -> int:
    suites = [suite for path in paths for suite in ElementTree.parse(path).iter("testsuite")]

    def total(*names: str) -> int:
        return sum(int(suite.attrib[name]) for suite in suites for name in names)

    failed, skipped = total("failures", "errors"), total("skipped")
    passed = total("tests") - failed - skipped
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
