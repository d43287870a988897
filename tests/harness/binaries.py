"""Small programs, libraries and Python environments for `inspect`, built with the real compiler and linker."""
import json
import re
import subprocess
import sys
from pathlib import Path

from harness.parts import cc
from harness.program import report_of

EXTENSION = "cpython-311-x86_64-linux-gnu.so"
RUNPATH = "-Wl,--enable-new-dtags,-rpath,"
RPATH = "-Wl,--disable-new-dtags,-rpath,"


def source_of(defines=(), calls=()):
    return ("".join(f"void {name}() {{}}\n" for name in defines) + "".join(f"void {name}();\n" for name in calls)
            + "__attribute__((used)) static void use() {" + "".join(f"{name}();" for name in calls) + "}\n")


def library(file, *flags, defines=(), calls=(), version=None, soname=None):
    """A shared object. With a soname other than its name, it gets a link of that name too."""
    file.parent.mkdir(parents=True, exist_ok=True)
    script = file.with_name("versions")
    script.write_text(f"{version or ''} {{ global: *; }};")
    cc(file, source_of(defines, calls), "-shared", "-fno-builtin", f"-Wl,-soname,{soname or file.name}",
       f"-Wl,--version-script,{script}", *flags)
    script.unlink()
    if soname:
        file.with_name(soname).symlink_to(file.name)
    return file


def program(file, *flags, calls=(), body=""):
    return cc(file, source_of(calls=calls) + f"int main() {{ {body} }}", *flags)


def wheel(site, name, version, *files):
    """Records these files, as they are now, as a wheel's."""
    folder = site / f"{name.replace('-', '_')}-{version}.dist-info"
    folder.mkdir(parents=True)
    rows = [f"{file.relative_to(site)},sha256={hash(file.read_bytes()):x},{file.stat().st_size}\r\n" for file in files]
    (folder / "RECORD").write_text("".join(rows) + f"{folder.name}/RECORD,,\r\n")


def with_path(*folders, **variables):
    return ({"LD_LIBRARY_PATH": ":".join(map(str, folders))} if folders else {}) | {
        name: str(value) for name, value in variables.items()}


def inspect(path, *folders, loads=None, more=(), **variables):
    """The report on a path, with these folders on LD_LIBRARY_PATH. `loads` is what the real loader has to say."""
    env = with_path(*folders, **variables)
    if loads is not None:
        said = subprocess.run(["/usr/bin/ldd", "-r", path], env=env, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT).stdout
        assert loads == all(words not in said for words in ("not found", "undefined symbol", "error")), said
    return report_of("inspect", path, *more, env=env)


def real_error(statement, *folders, cwd=None):
    """The last line that the real Python writes when it fails at a statement; empty if it does not.
    It runs without the loader cache, which may list a real CUDA."""
    loader = re.search(r"/\S*/ld-linux\S*", Path("/proc/self/maps").read_text())[0]
    done = subprocess.run([loader, "--inhibit-cache", sys.executable, "-B", "-c", statement], env=with_path(*folders),
                          cwd=cwd, text=True, capture_output=True)
    return done.stderr.splitlines()[-1] if done.returncode else ""


def module(file, *flags, calls=()):
    """An extension module that Python can really import. `file` is its path without the ending."""
    source = f"""void *PyModuleDef_Init(void *);
        static struct {{ long base[5]; char *name; long rest[7]; }} definition = {{{{1}}, "{file.name}"}};
        void *PyInit_{file.name}() {{ return PyModuleDef_Init(&definition); }}"""
    return cc(file.with_name(file.name + ".abi3.so"), source_of(calls=calls) + source, "-shared", *flags)


def conda_package(prefix, name, version, *files):
    """Records these files as a conda package's."""
    record = {"name": name, "version": version, "files": [str(file.relative_to(prefix)) for file in files]}
    (prefix / "conda-meta").mkdir(exist_ok=True)
    (prefix / f"conda-meta/{name}-{version}-h0_0.json").write_text(json.dumps(record, indent=2))
