"""What a user gets from `cmake --install`, the tarball and the .deb, away from the checkout."""
import json
import re
import shutil
import subprocess

import pytest

from harness.endpoints import endpoints, http_reply
from harness.node import LIB
from harness.nvidia import add_gpus
from harness.packages import inside, pack, unpack_tarball
from harness.parts import BUILD, REPOSITORY, driver_files, driver_version, part, toolkit_files
from harness.program import ENVIRONMENT, Report, eventually
from harness.servers import free_port, is_listening, output_of, running
from harness.web import Identity, bcrypt, curl

SHIPPED = ["bin/accelvitals", "include/accelvitals/probe.h", "lib/cmake/accelvitals/accelvitals-config.cmake",
           "lib/systemd/system/accelvitals.service", "share/accelvitals/config.yaml",
           "share/accelvitals/grafana/accelvitals.json", "share/accelvitals/prometheus/rules.yaml",
           "share/accelvitals/slurm/health-check",
           "share/bash-completion/completions/accelvitals", "share/doc/accelvitals/docs/reasons.md",
           "share/man/man1/accelvitals.1"]


def report_from(*command):
    done = subprocess.run([*map(str, command), "--format=json"], env=ENVIRONMENT, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return Report(json.loads(done.stdout))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_an_installation_is_whole(prefix):
    assert [name for name in SHIPPED if not (prefix / name).is_file()] == []
    assert f'ExecStart="{prefix}/bin/accelvitals" serve' in (prefix / SHIPPED[3]).read_text()


def test_the_example_plugin_builds_against_the_installed_sdk(prefix, scratch):
    source = shutil.copytree(prefix / "share/doc/accelvitals/examples/plugin", scratch / "source")
    output_of("cmake", "-S", source, "-B", scratch / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", scratch / "build")

    def verdict(options, *more):
        (scratch / "config").write_text(f"probes: {{scratch: {{plugin: {scratch}/build/scratch.so, {options}}}}}")
        return report_from(prefix / "bin/accelvitals", "check", "--probe=scratch", "--config", scratch / "config",
                           *more)

    verdict(f"folder: {scratch}, free_gib: 0.001").is_clean()
    verdict(f"folder: {scratch}, free_gib: 99999999").blames("scratch_full")
    verdict(f"folder: {scratch}/gone").blames("scratch_missing")

    root = scratch / "root"
    (root / "only/inside").mkdir(parents=True)
    (root / "inward").symlink_to("/only/inside")
    (root / "outward").symlink_to(source)
    verdict("folder: /inward, free_gib: 0.001", "--root", root).is_clean()
    for folder in ("/outward", "/../source"):
        verdict(f"folder: {folder}, free_gib: 0.001", "--root", root).blames("scratch_missing")


def test_the_sdk_is_plain_c_too(prefix):
    output_of("gcc", "-std=c99", "-pedantic", "-Werror", "-fsyntax-only", prefix / "include/accelvitals/probe.h")


def test_the_tarball_runs_on_an_older_distribution_with_none_of_the_builds_libraries(node, scratch):
    add_gpus(node)
    for name in (LIB, "lib64", "etc/ld.so.conf.d/system.conf"):
        node.remove(name)
    node.link("lib64", "usr/lib64")
    node.install(next(part("el8").rglob("libc.so.6")).parent, "usr/lib64")
    node.install(driver_files("r535"), "usr/lib64")
    node.install(toolkit_files("cuda12") / "lib", "usr/lib64", "libcupti.so*")
    node.install(f"/{LIB}", "usr/lib64", "libgcc_s.so.1")
    node.write_all("etc", {"os-release": 'ID="almalinux"\nID_LIKE="rhel"', "ld.so.conf": "/usr/lib64"})
    node.add_device("dev/null", 1, 3)
    node.ldconfig()
    unpacked = unpack_tarball(scratch, node.root / "srv/any where")
    assert [name for name in SHIPPED if not (unpacked / name).is_file()] == []
    licences = (unpacked / "share/doc/accelvitals/third-party-licences").read_text()
    assert "== libc6 ==" in licences and "== libmnl0 ==" in licences
    assert not [*unpacked.rglob("libibverbs*"), *unpacked.rglob("librdmacm*")]

    report = report_from(*inside(node.root, {}), "/srv/any where/bin/accelvitals", "check")
    assert not report.find(status="unknown"), str(report)
    report.one("/usr/lib64/libcupti.so.12", probe="cupti", check="load", status="pass")
    report.one(driver_version("r535"), probe="cuda", check="library", status="pass")
    report.one(driver_version("r535"), probe="driver", check="module_version", status="pass")

    with endpoints([http_reply(json.dumps(report.document))]) as (address,):
        node.write("etc/hosts", "127.0.0.1 gpu-017\n")
        asked = report_from(*inside(node.root, {}), "/srv/any where/bin/accelvitals", "status", "--listen",
                            address.replace("127.0.0.1", "gpu-017"))
    assert asked.findings == report.findings

    server = Identity(node.root / "etc", "server")
    node.write("etc/web.yaml", json.dumps({"tls_server_config": {"cert_file": "server.crt", "key_file": "server.key"},
                                           "basic_auth_users": {"ann": bcrypt("a")}}))
    port = free_port()
    with running(*inside(node.root, {}), "/srv/any where/bin/accelvitals", "serve", f"--listen=127.0.0.1:{port}",
                 "--probe=kernel_log", "--web.config.file=/etc/web.yaml"):
        eventually(lambda: is_listening(port))
        assert curl(f"https://127.0.0.1:{port}/livez", "--cacert", server.cert, "--user", "ann:a") == 200


def test_prometheus_cpp_is_built_where_it_is_not_packaged(tmp_path):
    (tmp_path / "main.cpp").write_text("""#include <prometheus/text_serializer.h>
                                          int main() { return prometheus::TextSerializer().Serialize({}).size(); }""")
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.22)
                                                 project(user CXX)
                                                 find_package(PkgConfig REQUIRED)
                                                 include({REPOSITORY}/cmake/PrometheusCore.cmake)
                                                 add_executable(user main.cpp)
                                                 target_link_libraries(user prometheus_core)""")
    archive = next(part("prometheus-cpp").glob("*.orig.tar.gz"))
    output_of("cmake", "-G", "Ninja", "-B", "build", f"-DACCELVITALS_PROMETHEUS_ARCHIVE={archive}", cwd=tmp_path,
              env=ENVIRONMENT | {"PKG_CONFIG_LIBDIR": "/nowhere"})
    assert "libprometheus-cpp-core.a" in output_of("cmake", "--build", "build", cwd=tmp_path)
    output_of(tmp_path / "build/user")


def test_the_deb_names_what_it_needs(scratch):
    package = pack("DEB", scratch)
    needs = output_of("dpkg-deb", "--field", package, "Depends")
    assert "libkmod" in needs and "libspdlog" in needs and "libcurl4" in needs
    output_of("dpkg-checkbuilddeps", "-I", "-d", needs, "/dev/null")
    assert not re.search("nvidia|cuda|verbs|rdma", needs)
    listing = output_of("dpkg-deb", "--contents", package)
    assert [name for name in SHIPPED if f"./usr/{name}" not in listing] == []
    assert "./etc/accelvitals/config.yaml" in listing
    assert not re.search(r"^[-d](....w|.......w)", listing, re.MULTILINE)
