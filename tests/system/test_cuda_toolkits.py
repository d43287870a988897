"""libcuda against the toolkits, with NVIDIA's real libraries."""
import re
import shutil
import subprocess

import pytest

from harness.node import LIB
from harness.nvidia import add_libraries, add_toolkit
from harness.parts import REPOSITORY, driver_files, driver_version, toolkit_files
from harness.program import check, measure, report_of, run

PATH = "/usr/bin:/bin"


def with_software(node, branch, *toolkits):
    add_libraries(node, branch)
    for place, release in enumerate(toolkits):
        add_toolkit(node, release, default=place == 0)
    return node


def toolkit_in(folder, release, *tools):
    (folder / "bin").mkdir(parents=True)
    (folder / "version.txt").write_text(f"CUDA Version {release}.89\n")
    for tool in tools:
        (folder / "bin" / tool).touch(0o755)
    return folder


def check_here(**variables):
    """On this machine, as a job with these variables sees it."""
    return report_of("check", "--probe=cuda", "--config=/dev/null",
                     env={"LD_LIBRARY_PATH": str(driver_files("r535"))} | {k: str(v) for k, v in variables.items()})


@pytest.mark.parametrize("branch, release, reason", [
    ("r575", "12.9", None), ("r535", "11.8", None), ("r470", "10.2", None),
    ("r535", "12.9", "minor_version_compat"), ("r470", "11.8", "minor_version_compat"),
    ("r535", "12.10", "minor_version_compat")])
def test_toolkit_that_runs(node, branch, release, reason):
    check(with_software(node, branch, release), "cuda").is_clean().one(release, check="toolkit", reason=reason)


@pytest.mark.parametrize("branch, release, words", [
    ("r470", "12.9", ["11.4", "525.60.13"]), ("r575", "13.0", ["12.9", "580"]),
    ("r535", "14.1", ["12.2", "a driver that supports CUDA 14.0"])])
def test_driver_too_old(node, branch, release, words):
    check(with_software(node, branch, release), "cuda").blames("driver_too_old", release, driver_version(branch),
                                                               *words)


def test_spare_toolkit_only_warns(node):
    report = check(with_software(node, "r535", "12.2", "13.0"), "cuda")
    assert [(f["status"], f["subject"]) for f in report.problems] == [("warn", "/usr/local/cuda-13.0")]


def test_expectation_takes_the_default_toolkits_place(node):
    with_software(node, "r535", "13.0")
    assert check(node, "cuda", config="expect: {cuda: 12.10}").status == "warn"
    check(node, "cuda", config="expect: {cuda: 13}").blames("driver_too_old", subject="expect.cuda")


@pytest.mark.parametrize("folder, file, content", [
    ("usr/local/cuda-x", "version.txt", "CUDA Version 11.2.152\r\n"),
    ("usr/local/cuda-x", "include/cuda.h", "#define CUDA_VERSION 11020\n"),
    ("usr/local/cuda-x", "version.json", '\ufeff{"cuda_cudart": {"version": "11.2.152"}}'),
    ("usr", "include/cuda.h", "#define CUDA_VERSION 11020\n"),
    ("opt/conda/envs/train", "conda-meta/cuda-version-11.2-h1_3.json", "{}")])
def test_where_a_toolkit_keeps_its_version(node, folder, file, content):
    with_software(node, "r535").write(f"{folder}/{file}", content)
    check(node, "cuda").one("11.2", check="toolkit", subject=f"/{folder}", status="pass")


def test_garbled_version_file_falls_back_to_the_header(node):
    folder = add_toolkit(with_software(node, "r535"), "12.0")
    node.write(f"{folder}/version.json", b'{"cuda": \xff')
    node.write(f"{folder}/include/cuda.h", (toolkit_files("cuda12") / "include/cuda.h").read_bytes())
    check(node, "cuda").one("12.9", check="toolkit", reason="minor_version_compat")


@pytest.mark.parametrize("models, release, status", [
    ([0x1DB5], "13.0", "fail"), ([0x1DB5, 0x2330], "13.0", "warn"), ([0x102D], "12.2", "fail"),
    ([0x1DB5], "12.9", None), ([0x1EB8], "13.0", None)])
def test_toolkit_that_dropped_the_gpu(node, models, release, status):
    for index, model in enumerate(models):
        node.add_pci(f"0000:0{index + 1}:00.0", vendor=0x10DE, device=model, kind=0x030200)
    found = check(with_software(node, "r575", release), "cuda").find(reason="toolkit_drops_gpu")
    assert [finding["status"] for finding in found] == ([status] if status else [])


def test_no_driver_is_a_fault_only_where_one_is_needed(node):
    add_toolkit(node, "12.9")
    check(node, "cuda").blames("no_hardware", status="warn")
    check(node, "cuda", config="expect: {cuda: 12.4}").blames("library_missing", "libcuda.so.1")


def test_stub_ahead_of_the_driver(node):
    folder = add_toolkit(with_software(node, "r535"), "12.9", libraries="cuda12")
    node.link(f"{folder}/lib64/stubs/libcuda.so.1", "libcuda.so")
    node.search_first(f"{folder}/lib64/stubs")
    check(node, "cuda").blames("library_stub", "00-stubs.conf", "ldconfig")


def test_library_that_another_user_could_replace_is_only_read(node):
    library = next(with_software(node, "r470", "12.9").root.glob(f"{LIB}/libcuda.so.470*"))
    content = library.read_bytes()
    shutil.chown(node.write(str(library.relative_to(node.root)), content), "nobody")
    report = check(node, "cuda")
    report.one(check="library", reason="library_untrusted")
    report.blames("driver_too_old")


def test_versions_are_exported(node):
    series = measure(with_software(node, "r535", "12.9"), "cuda")
    assert series[f'cuda_driver_info{{version="{driver_version("r535")}",cuda="12.2"}}'] == 1
    assert series['cuda_toolkit_info{path="/usr/local/cuda-12.9",version="12.9",default="true"}'] == 1


def test_the_jobs_variables_choose_the_default_toolkit(scratch):
    newer = toolkit_in(scratch / "newer", "13.0", "nvcc")
    check_here(CUDA_HOME=newer).blames("driver_too_old", "CUDA_HOME", subject=str(newer))
    check_here(PATH=f"{newer}/bin:{PATH}").blames("driver_too_old", "first on PATH", subject=str(newer))


@pytest.mark.parametrize("first, second, is_mixed", [
    (("10.1", "nvcc", "ptxas"), ("11.3", "nvcc", "ptxas"), True), (("12.2", "nvcc"), ("11.3", "ptxas"), True),
    (("12.2", "nvcc", "ptxas"), ("11.3", "nvcc", "ptxas"), False), (("12.2", "nvcc"), ("12.2", "ptxas"), False)])
def test_two_toolkits_on_path(scratch, first, second, is_mixed):
    folders = [toolkit_in(scratch / name, *toolkit) for name, toolkit in {"a": first, "b": second}.items()]
    check_here(PATH=f"{folders[0]}/bin:{folders[1]}/bin").one(check="tools",
                                                              reason="toolkits_mixed" if is_mixed else None)


@pytest.mark.parametrize("layout", ["debian", "rhel"])
@pytest.mark.parametrize("gcc, reason", [(15, None), (16, "host_compiler_too_new")])
def test_host_compiler_against_the_real_header(node, layout, gcc, reason):
    folder = add_toolkit(node, "13.1")
    node.write(f"{folder}/include/crt/host_config.h",
               (toolkit_files("cuda13") / "include/crt/host_config.h").read_bytes())
    if layout == "debian":
        node.write(f"usr/bin/x86_64-linux-gnu-gcc-{gcc}", "")
        node.link("usr/bin/gcc", f"x86_64-linux-gnu-gcc-{gcc}")
    else:
        node.write_all("usr", {"bin/gcc": "", f"lib/gcc/x86_64-redhat-linux/{gcc}/crtbegin.o": ""})
    check(node, "cuda").one(gcc, check="host_compiler", reason=reason)


def test_host_compiler_limit_with_a_minor_version_and_a_pinned_compiler(node):
    folder = add_toolkit(node, "7.5")
    node.write(f"{folder}/include/host_config.h", "#if __GNUC__ > 4 || (__GNUC__ == 4 && __GNUC_MINOR__ > 9)\n\n"
               "#error -- unsupported GNU version!\n#endif\n")
    node.write_all("usr/bin", {"gcc-5": "", "gcc-4.9": ""})
    node.link("usr/bin/gcc", "gcc-5")
    check(node, "cuda").one("4.9", reason="host_compiler_too_new")
    node.link(f"{folder}/bin/gcc", "/usr/bin/gcc-4.9")
    check(node, "cuda").one(check="host_compiler", status="pass")


@pytest.mark.parametrize("code", ["803", "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "cuda error 803"])
def test_explain_a_cuda_error(code):
    assert "does not fit the loaded kernel module" in run("explain", code).stdout


@pytest.mark.parametrize("branch, lacks",
                         [("r470", {"cuMemGetHandleForAddressRange"}), ("r535", set()), ("r575", set())])
def test_real_drivers_export_every_call_that_is_made(branch, lacks):
    wanted = set(re.findall(r'"(cu[A-Z]\w+)"', (REPOSITORY / "node/nvidia/cuda_api.hpp").read_text()))
    exported = subprocess.check_output(["nm", "-D", "--defined-only", "-j", driver_files(branch) / "libcuda.so.1"],
                                       text=True)
    assert len(wanted) > 30 and wanted - set(exported.split()) == lacks
