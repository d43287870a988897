"""`inspect` on folders and Python environments, from the command line and in the daemon."""
import shutil

import pytest

from harness import nvidia
from harness.binaries import EXTENSION, RPATH, RUNPATH, inspect, library, program, wheel
from harness.parts import driver_files, toolkit_files
from harness.program import check, report_of, serve


@pytest.fixture
def site(scratch):
    """The site-packages of a virtual environment that works."""
    folder = scratch / "env/lib/python3.11/site-packages"
    program(scratch / "env/bin/python3.11")
    for index in range(3):
        library(folder / f"torch/plain{index}.{EXTENSION}", calls=["PyList_New"])
    return folder


def copies(file, count):
    for index in range(count):
        shutil.copy(file, file.with_name(f"copy{index}_{file.name}"))


def test_a_folder_gives_one_finding_a_cause(scratch, site):
    driver = driver_files("r575") / "libcuda.so.1"
    copies(library(site / f"triton/a.{EXTENSION}", driver, calls=["cuLibraryLoadData"]), 20)
    library(site / f"triton/b.{EXTENSION}", driver, calls=["cuGreenCtxCreate"])
    cupti = library(scratch / "libcupti.so.11.0", defines=["cuptiGetVersion"])
    copies(library(site / "torch/libkineto.so", cupti, calls=["cuptiGetVersion"]), 1)
    report = inspect(scratch / "env", driver_files("r470"))
    assert [each["status"] for each in report.problems] == ["fail", "fail"]
    report.one("cuGreenCtxCreate", "22 files", reason="driver_too_old")
    report.one("2 files", reason="cupti_missing")
    report.one("4 of 28", check="load")


def test_what_a_package_loads_first_is_no_fault(scratch, site):
    core = library(site / "torch/lib/libc10.so", defines=["c10_call"])
    library(site / "torch/lib/libglobal.so", defines=["global_call"])
    file = library(site / f"vision/_C.{EXTENSION}", core, calls=["c10_call", "global_call"])
    inspect(scratch / "env").is_clean()
    inspect(file.parent).is_clean()
    inspect(file, loads=False).is_clean().one(core, check="load")
    core.unlink()
    inspect(scratch / "env").blames("library_missing", "libc10.so")


def test_a_package_outside_site_packages_preloads_too(scratch):
    core = library(scratch / "pkg/lib/libcore.so", defines=["f"])
    file = library(scratch / f"pkg/_C.{EXTENSION}", core, calls=["f"])
    inspect(file).blames("library_missing")
    (scratch / "pkg/__init__.py").touch()
    inspect(file).is_clean()


def test_optional_parts_do_not_fail_an_environment(scratch, site):
    library(site / "torch/lib/libblacs.so", calls=["MPI_Abort"])
    for release, folder in [("118", scratch), ("126", site / "nvidia/cublas/lib")]:
        cublas = library(folder / f"libcublas.so.{release}", defines=["cublasCreate"])
        library(site / f"bnb/libbnb_cuda{release}.so", cublas, calls=["cublasCreate"])
    inspect(scratch / "env").is_clean().one("MPI_Abort", "libcublas.so.11", reason="optional_part")
    library(site / f"torch/tbbpool.{EXTENSION}", library(scratch / "libtbb.so.99", defines=["f"]), calls=["f"])
    inspect(scratch / "env").blames("library_missing", "libtbb.so.99", status="warn")
    cublas.unlink()
    inspect(scratch / "env").blames("library_missing", "libcublas")


def test_the_interpreters_own_rpath_decides_the_cxx_runtime(scratch, site):
    file = library(site / f"ops/_C.{EXTENSION}", "-lstdc++", calls=["_ZSt28__throw_bad_array_new_lengthv"])
    library(scratch / "env/lib/libstdc++.so.6", version="GLIBCXX_3.4.26", defines=["f"])
    inspect(file).is_clean()
    program(scratch / "env/bin/python3.11", RPATH + "$ORIGIN/../lib")
    for path in (file, scratch / "env"):
        inspect(path).blames("cxx_abi_mismatch", "GLIBCXX_3.4.29", f"the RPATH of python3.11 has {scratch}/env/lib")
    outside = shutil.copy(file, scratch)
    inspect(outside).is_clean()
    (scratch / "env/bin/python").symlink_to("python3.11")
    inspect(outside, CONDA_PREFIX=scratch / "env").blames("cxx_abi_mismatch")


@pytest.mark.parametrize("name, soname, own, older, same", [
    ("cudnn", "libcudnn.so.8", "8.3.2.44", "libcudnn.so.8.0.3", "libcudnn.so.8.3.0"),
    ("nccl", "libnccl.so.2", "2.21.5", "libnccl.so.2.9.9", "libnccl.so.2.27.3"),
    ("cuda_cupti", "libcupti.so.12", "12.4.127", "../cuda-12.1/libcupti.so.2023.1.1",
     "../cuda-12.4/libcupti.so.2024.1.1")])
def test_an_older_copy_shadows_a_wheel_though_every_symbol_binds(scratch, site, name, soname, own, older, same):
    ours = library(site / f"nvidia/{name}/lib" / soname, defines=["f"])
    wheel(site, f"nvidia-{name}-cu12", own, ours)
    file = library(site / "torch/lib/libtorch_cuda.so", ours, RUNPATH + f"$ORIGIN/../../nvidia/{name}/lib", calls=["f"])
    theirs = library((scratch / "old" / older).resolve(), soname=soname, defines=["f"])
    inspect(file, theirs.parent, loads=True).blames("library_shadowed", ours, own, f"Take {theirs.parent} off")
    inspect(scratch / "env", theirs.parent).blames("library_shadowed")
    inspect(file, library((scratch / "new" / same).resolve(), soname=soname, defines=["f"]).parent).is_clean()


def test_copies_with_no_version_are_told_apart_by_their_exports(scratch):
    ours = library(scratch / "own/libnccl.so.2", defines=["ncclAllReduce", "ncclCommSplit"])
    file = library(scratch / "x.so", ours, RUNPATH + "$ORIGIN/own", calls=["ncclAllReduce"])
    theirs = library(scratch / "site/libnccl.so.2", defines=["ncclAllReduce"])
    inspect(file, theirs.parent, loads=True).blames("library_shadowed", "fewer calls")
    shutil.copy(ours, theirs)
    inspect(file, theirs.parent).is_clean()


def test_two_wheels_that_overwrote_each_other(scratch, site):
    nccl = library(site / "nvidia/nccl/lib/libnccl.so.9", defines=["f", "ncclSplit"])
    user = library(site / "torch/lib/libtorch_cuda.so", nccl, RUNPATH + str(nccl.parent), calls=["ncclSplit"])
    wheel(site, "nvidia-nccl-cu12", "2.21.5", nccl)
    wheel(site, "same-contents", "1.0", nccl)
    inspect(scratch / "env").is_clean()
    shutil.rmtree(site / "same_contents-1.0.dist-info")
    wheel(site, "nvidia-nccl-cu11", "2.14.3", library(nccl, defines=["f"]))
    for path in (scratch / "env", site / "nvidia", user):
        inspect(path).blames("wheel_conflict", "is nvidia-nccl-cu11's",
                             "pip uninstall nvidia-nccl-cu11 nvidia-nccl-cu12")
    inspect(site / f"torch/plain0.{EXTENSION}").is_clean()
    nccl.unlink()
    shutil.rmtree(site / "nvidia_nccl_cu11-2.14.3.dist-info")
    inspect(scratch / "env").blames("library_missing", "--force-reinstall --no-deps", "nvidia-nccl-cu12==2.21.5")


def test_loops_strays_and_other_processors_in_a_folder(scratch, site):
    sound = (site / f"torch/plain0.{EXTENSION}").read_bytes()
    (site / "torch/up").symlink_to("..")
    (site / "torch/libloop.so").symlink_to("libloop.so")
    (site / "torch/libarm.so").write_bytes(sound[:18] + b"\xb7" + sound[19:])
    (site / "torch/libscript.so").write_text("INPUT(-lc)")
    inspect(scratch / "env").is_clean().one("4 of 4", "libloop.so", "libarm.so", check="load")
    (site / "torch/libcut.so").write_bytes(sound[:2000])
    inspect(scratch / "env").blames("library_corrupt", "libcut.so is truncated")
    (site / "/".join("d" * 70)).mkdir(parents=True)
    inspect(scratch / "env").blames("not_inspectable", "64 levels")


def test_a_real_toolkit_is_clean_until_the_driver_is_too_old():
    folder = toolkit_files("cuda12") / "lib"
    inspect(folder).is_clean()
    inspect(folder, driver_files("r535")).is_clean()
    assert inspect(folder, driver_files("r470")).cause["reason"] == "driver_too_old"


def test_the_daemon_keeps_checking_the_paths_of_its_config(node):
    nvidia.add_gpus(node, "r535")
    library(node.root / f"opt/env/x.{EXTENSION}", driver_files("r535") / "libcuda.so.1", calls=["cuLibraryLoadData"])
    with serve(node, "inspect", config="probes: {inspect: {paths: [/opt/env], interval: 1s}}") as daemon:
        daemon.wait_until_ready()
        nvidia.add_libraries(node, "r470")
        daemon.wait_for(reason="driver_too_old")
        assert daemon.get("/health")[0] == 503
    assert not report_of("check", "--root", node.root).find(probe="inspect")


def test_the_config_gives_the_jobs_library_path_and_files_to_ignore(node):
    library(node.root / "opt/env/x.so", library(node.root / "opt/mpi/libmpi.so.40", defines=["f"]), calls=["f"])
    library(node.root / "opt/env/y.so")
    config = "probes: {{inspect: {{paths: [/opt/env], {}}}}}".format
    check(node, "inspect", config=config("")).blames("library_missing", status="warn")
    check(node, "inspect", config=config("library_path: [/opt/mpi]")).is_clean().one("2 of 2")
    check(node, "inspect", config=config("ignore: ['x.*']")).is_clean().one("1 of 1")
