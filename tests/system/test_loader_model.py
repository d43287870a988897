"""The model of the loader, set beside the real ld.so. ACCELVITALS_LAYOUTS sets how many layouts are generated."""
import os
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

from harness.node import LIB
from harness.parts import BUILD, cc

LAYOUTS = int(os.environ.get("ACCELVITALS_LAYOUTS", 100))
TRACE = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_WARN": "1", "LD_BIND_NOW": "1"}
INTERPRETER = "/lib64/ld-linux-x86-64.so.2"
NAMES = [f"lib{letter}.so.1" for letter in "pqrs"]
FOLDERS = ["/w/a", "/w/b", "/w/c", "/w/c/sub", "/w/lib/x86_64-linux-gnu", f"/{LIB}"]
PATH_ENTRIES = [*FOLDERS[:4], "$ORIGIN", "${ORIGIN}/../b", "$ORIGIN/sub", "/w/$LIB", "/w/link_to_a/", "/w/absent"]
CPU_SUBFOLDERS = ["glibc-hwcaps/x86-64-v2", "glibc-hwcaps/x86-64-v3", "glibc-hwcaps/x86-64-v4", "tls", "x86_64"]
VERSIONS = [None, "V1", "V2"]


def real_outcome(said):
    """What ld.so printed, in the model's words: the libraries in their order, and the set of complaints."""
    libraries = [path for path in re.findall(r"^\t(?:\S+ => )?(/\S+) \(0x", said, re.M) if "ld-linux" not in path]
    complaints = {f"missing {name}" for name in re.findall(r"^\t(\S+) => not found", said, re.M)}
    complaints |= {f"version {version} {path}"
                   for version, path in re.findall(r": version `(\S+)' not found \(required by (\S+)\)", said)}
    complaints |= {f"symbol {name} {path}"
                   for name, path in re.findall(r"^undefined symbol: ([^,\s]+).*\t\((\S+)\)$", said, re.M)}
    return libraries, complaints


def model_outcomes(files, root="", library_path="", preload=""):
    said = subprocess.check_output([BUILD / "tests/model_ldd", root, library_path, preload, *files], text=True)
    for block in re.split(r"^file .*\n", said, flags=re.M)[1:]:
        rows = block.splitlines()
        yield ([row.split()[1] for row in rows if row.startswith("library ") and "ld-linux" not in row],
               {row for row in rows if not row.startswith("library ")})


class Workshop:
    """Links libraries from parts that are compiled once. Each library has the symbols NAME_0 and NAME_1."""

    def __init__(self, folder):
        self.folder = folder
        for name in NAMES:
            for symbol in self.symbols(name):
                cc(folder / f"define_{symbol}.o", f"void {symbol}() {{}}", "-c")
                use = f"__attribute__((used)) static void use() {{ {symbol}(); }}"
                cc(folder / f"call_{symbol}.o", f"void {symbol}(); {use}", "-c")
                cc(folder / f"weak_{symbol}.o", f"void {symbol}() __attribute__((weak)); {use}", "-c")
        for version in ("V1", "V2", "GLIBC_2.2.5"):
            (folder / version).write_text(f"{version} {{ global: *; }};")
        for name in NAMES:
            for version in VERSIONS:
                self.link(folder / f"{name}.{version}", "-shared", "-soname", name, *self.versioned(version),
                          *(f"define_{symbol}.o" for symbol in self.symbols(name)))
        cc(folder / "libc", "void puts() {}", "-shared", "-nostdlib", "-Wl,-soname,libc.so.6",
           f"-Wl,--version-script,{folder}/GLIBC_2.2.5")
        cc(folder / "start.o", "void puts(); void _start() { puts(); }", "-c", "-fvisibility=hidden")

    @staticmethod
    def symbols(name):
        return [f"{name[3]}_0", f"{name[3]}_1"]

    @staticmethod
    def versioned(version):
        return ["--version-script", version] if version else []

    def link(self, output, *words):
        output.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["ld", "-o", output, *words], cwd=self.folder, check=True)

    def build(self, output, chance, name=None):
        """A random library of this name, or a random program."""
        words = ["start.o", "libc", f"--hash-style={chance.choice(['gnu', 'sysv'])}"]
        if name:
            words += ["-shared", "-soname", name, *self.versioned(chance.choice(VERSIONS))]
            words += [f"define_{symbol}.o" for symbol in self.symbols(name) if chance.random() < 0.8]
        else:
            words += ["-pie", "--dynamic-linker", INTERPRETER]
        for other in chance.sample([each for each in NAMES if each != name], chance.randint(0 if name else 1, 2)):
            words += [f"{chance.choice(['call', 'call', 'weak'])}_{chance.choice(self.symbols(other))}.o"]
            words += [f"{other}.{chance.choice(VERSIONS)}"] if not name or chance.random() < 0.9 else []
        if chance.random() < 0.7:
            words += ["-rpath", ":".join(chance.sample(PATH_ENTRIES, chance.randint(1, 3))),
                      chance.choice(["--enable-new-dtags", "--disable-new-dtags"])]
        self.link(output, *words)


def place(workshop, file, chance):
    kind = chance.choices(["sound", "arm", "32-bit", "dangling", "loop", "empty"], [40, 3, 3, 3, 1, 1])[0]
    file.parent.mkdir(parents=True, exist_ok=True)
    if kind in ("dangling", "loop"):
        return file.symlink_to("gone" if kind == "dangling" else file.name)
    if kind == "empty":
        return file.touch()
    workshop.build(file, chance, file.name)
    if kind != "sound":
        content = bytearray(file.read_bytes())
        offset, value = (18, 183) if kind == "arm" else (4, 1)
        content[offset] = value
        file.write_bytes(content)


def generate(node, workshop, chance):
    """Fills the node with a layout, and returns its LD_LIBRARY_PATH and LD_PRELOAD."""
    node.remove("w")
    node.remove(f"{LIB}/lib[p-s].so.1*")
    files = []
    for name in NAMES:
        for folder in chance.sample(FOLDERS, chance.randint(2, 5)):
            subfolder = chance.choice(CPU_SUBFOLDERS) if folder.startswith("/w") and chance.random() < 0.15 else ""
            files.append(node.root / folder[1:] / subfolder / name)
            place(workshop, files[-1], chance)
    node.link("w/link_to_a", "/w/a")
    workshop.build(node.root / "w/c/program", chance)
    node.link("proc/self/exe", "/w/c/program")
    node.write("etc/ld.so.conf.d/site.conf", "\n".join(chance.sample(FOLDERS[:4], chance.randint(0, 3))))
    node.ldconfig()
    if chance.random() < 0.3:
        chance.choice(files).unlink()  # the cache may now be out of date
    return (chance.choice(":;").join(chance.sample(PATH_ENTRIES, chance.randint(0, 2))),
            chance.choice([*NAMES, "/w/b/libp.so.1"]) if chance.random() < 0.2 else "")


def test_generated_layouts_load_as_the_real_loader_has_it(node):
    workshop = Workshop(node.folder / "workshop")
    node.remove(f"{LIB}/libstdc++.so.6")
    seen = Counter()
    for seed in range(LAYOUTS):
        library_path, preload = generate(node, workshop, random.Random(seed))
        said = subprocess.run(["/w/c/program"], env=TRACE | {"LD_LIBRARY_PATH": library_path, "LD_PRELOAD": preload},
                              preexec_fn=lambda: (os.chroot(node.root), os.chdir("/")), text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        libraries, complaints = next(model_outcomes(["/w/c/program"], node.root, library_path, preload))
        if stop := re.search(r"error while loading shared libraries: (\S+): file too short", said):
            assert f"damaged {stop[1]}" in complaints, f"seed {seed}\n{said}"
        elif "error while loading shared libraries" in said:
            assert any(row.startswith("missing ") for row in complaints), f"seed {seed}\n{said}"
        else:
            real_libraries, real_complaints = real_outcome(said)
            if " => not found" in said:  # a real start ends there, while a trace goes on with a dummy
                complaints, real_complaints = ({row for row in each if row.startswith("missing ")}
                                               for each in (complaints, real_complaints))
            assert (libraries, complaints) == (real_libraries, real_complaints), f"seed {seed}\n{said}"
        seen.update({row.split()[0] for row in complaints} or ["sound"])
    assert set(seen) == {"sound", "missing", "damaged", "version", "symbol"}


def is_dynamic(file):
    if file.is_symlink() or not file.is_file():
        return False
    with open(file, "rb") as stream:
        start = stream.read(4096)
    return start[:5] == b"\x7fELF\x02" and (b"ld-linux" in start or ".so" in file.name)


def test_this_systems_binaries_load_as_the_real_loader_has_it():
    files = sorted(file for file in [*Path("/usr/bin").iterdir(), *Path("/", LIB).rglob("*.so*")] if is_dynamic(file))
    files = random.Random(1).sample(files, min(len(files), 2 * LAYOUTS))
    assert len(files) > 50
    for file, modelled in zip(files, model_outcomes(files), strict=True):
        said = subprocess.run([INTERPRETER, file], env=TRACE, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT).stdout
        assert modelled == real_outcome(said), f"{file}\n{said}"
