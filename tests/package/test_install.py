"""`make install`, `make deb`, and what they bring besides the library."""

import os
import re
import shutil
from pathlib import Path

from bench.one_machine import MPIRUN, OPEN_MPI
from installing import make, output, quick_build, run_the_demo
from support import PROGRAM, ROOT, radarchain


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file()}


def options_by_command():
    commands = re.findall(r"^  (\w+)", radarchain("--help").stdout, re.MULTILINE)
    assert "run" in commands
    helps = {command: radarchain(command, "--help").stdout for command in commands}
    return {command: re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE) for command, text in helps.items()}


def test_examples_and_schemas_are_installed(prefix):
    shipped = {str(path.relative_to(ROOT / "config")) for path in (ROOT / "config").rglob("*.json")}
    assert files_under(prefix / "share" / "radarchain") >= shipped | {"examples/chain.json", "examples/example.c"}
    for kind in ("chain", "scene"):
        installed = prefix / "share" / "radarchain" / f"{kind}.schema.json"
        assert installed.read_text() == output(prefix / "bin" / "radarchain", "stages", "--schema", kind)


def test_uninstall_removes_all_of_it_and_nothing_else(tmp_path):
    place = [f"DESTDIR={tmp_path}/with space", "PREFIX=/opt/radar", "LIBDIR=/opt/radar/lib64"]
    make("install", *place)
    prefix = tmp_path / "with space" / "opt" / "radar"
    assert "libdir=${prefix}/lib64" in (prefix / "lib64" / "pkgconfig" / "radarchain.pc").read_text()
    (prefix / "share" / "radarchain" / "mine.json").touch()
    make("uninstall", *place)
    assert files_under(prefix) == {"share/radarchain/mine.json"}
    assert [path.name for path in prefix.rglob("*radarchain*")] == ["radarchain"]


def test_the_man_page_has_every_option(prefix):
    page = prefix / "share" / "man" / "man1" / "radarchain.1"
    assert output("groff", "-man", "-ww", "-z", page) == ""
    text = output("groff", "-man", "-Tascii", "-P-cbou", page)
    sections = dict(re.findall(r"^   radarchain (\w+)(.*?)(?=^   radarchain |\Z)", text, re.MULTILINE | re.DOTALL))
    for command, options in options_by_command().items():
        assert re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", sections[command], re.MULTILINE) == options


def test_bash_completes_commands_and_options(prefix):
    def complete(*words):
        script = '. "$0"; COMP_WORDS=(radarchain "$@"); COMP_CWORD=$#; '
        script += '_radarchain radarchain "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'
        return output("bash", "-c", script, prefix / "share/bash-completion/completions/radarchain", *words).split()

    for command, options in options_by_command().items():
        assert command in complete(command[:2])
        assert complete(command, "--") == ["--help", *options]
    assert complete("run", "--backend", "op") == ["opencl"]
    assert complete("run", "chain") == []


def test_the_debian_package(tmp_path):
    make("deb")
    version = radarchain("--version").stdout.split()[1]
    (package,) = PROGRAM.parent.glob(f"radarchain_{version}_*.deb")
    output("dpkg-deb", "--extract", package, tmp_path / "root")
    run_the_demo(tmp_path / "root" / "usr", tmp_path)
    assert " root/root " in output("dpkg-deb", "--contents", package)

    depends = set(re.findall(r"[a-z][\w.+-]+", output("dpkg-deb", "--field", package, "Depends")))
    needed = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", tmp_path / "root" / "usr" / "bin" / "radarchain"))
    assert any("hdf5" in library for library in needed)
    for library in needed:
        owners = re.findall(r"^([\w.+-]+):", output("dpkg-query", "--search", f"*/{library}*"), re.MULTILINE)
        assert depends & set(owners), library


def test_a_clone_builds_without_mpi_and_installs(tmp_path, tmp_path_factory):
    """The clone is of what is committed."""
    output("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone")
    settings = ["MPI=no", f"PREFIX={tmp_path}/prefix", f"DESTDIR={tmp_path}/staging"]
    output(
        "make", f"-j{os.cpu_count()}", "install", *settings, cwd=tmp_path / "clone", env=quick_build(tmp_path_factory)
    )
    shutil.rmtree(tmp_path / "clone")
    prefix = Path(f"{tmp_path}/staging{tmp_path}/prefix")
    run_the_demo(prefix, tmp_path)

    job = [
        prefix / "bin/radarchain",
        "run",
        prefix / "share/radarchain/examples/chain.json",
        "capture.h5",
        "-o",
        "2.h5",
    ]
    said = output(*MPIRUN, "-n", "2", *job, cwd=tmp_path, env=OPEN_MPI, status=2)
    assert "built without MPI" in said
    assert not list(tmp_path.glob("2.h5*"))
