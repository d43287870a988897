"""Small programs, libraries and Python environments for `inspect`, built with the real compiler and linker."""
import subprocess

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
