"""Our kernels under Oclgrind, which finds the data races and stray accesses that PoCL hides."""

import os
import re
import subprocess

from support import ROOT, UNIT_TESTS


def test_every_kernel_runs_without_a_race(tmp_path):
    log = tmp_path / "oclgrind.log"
    # Oclgrind exits with 0 whatever it finds. Counting instructions makes it name each kernel that it runs.
    options = ["--data-races", "--uniform-writes", "--check-api", "--inst-counts", "--log", log]
    options += ["--max-errors", "100000000"]
    limits = ["--local-mem-size", "49152", "--max-wgsize", "256"]
    done = subprocess.run(
        ["oclgrind", *options, *limits, UNIT_TESTS, "tiny_*"],
        env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "device: Oclgrind" in done.stdout
    # clFFT works in place with only local fences between its loads and stores, which counts as a race.
    reports = re.split(r"\n\n+(?=\S)", log.read_text().strip())
    assert [report for report in reports if report and not re.search(r"Kernel: fft_(fwd|back)\n", report)][:3] == []

    source = "".join(path.read_text() for path in (ROOT / "kernels").glob("*.cl"))
    written = set(re.findall(r"^KERNEL(?:_OF\(\w+\))?\s+(\w+)\(", source, re.MULTILINE))
    for verb, code in re.findall(r"^UNPACK\((\w+), (\w+),", source, re.MULTILINE):
        written |= {f"{verb}_{code}", f"{verb}_real_{code}"}
    assert len(written) > 20
    assert written <= set(re.findall(r"executed for kernel '(\w+)'", done.stdout))
