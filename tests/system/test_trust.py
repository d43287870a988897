"""What root runs and obeys: each fault of docs/security.md, and the healthy setups that look like it."""
import contextlib
import fcntl
import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.binaries import RPATH, RUNPATH, library, program
from harness.node import LIB
from harness.parts import BUILD, cc, need_root
from harness.program import PROGRAM, check, eventually, report_of, run
from harness.scripted import FAIL, PASS, Scripted, check_plugins, finding, serve_plugins
from harness.simulated import Simulation

OTHER = 12345
AS_OTHER = ["setpriv", f"--reuid={OTHER}", f"--regid={OTHER}", "--clear-groups"]
BUSY = finding("skip", "gpu_busy", role="deferral")
WITHOUT_OPENAT2 = """#include <errno.h>
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    int main(int count, char **words) {
      struct sock_filter rules[] = {
          BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat2, 0, 1),
          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
      struct sock_fprog filter = {4, rules};
      return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execv(words[1], words + 1);
    }"""


@pytest.fixture(autouse=True)
def as_root():
    need_root()


@pytest.fixture
def public():
    """A folder that other users can reach."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def made(folder, mode=0o755):
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(mode)
    return folder


def written(file, content, mode=0o755):
    made(file.parent, file.parent.stat().st_mode if file.parent.exists() else 0o755)
    file.write_text(content)
    file.chmod(mode)
    return file


def with_mounts(script):
    return ["unshare", "--mount", "--propagation=private", "sh", "-ec", f'{script}; exec "$@"', "sh"]


def check_command(node, *words, **options):
    return check(node, "site", config=f"probes: {{site: {{command: {[str(word) for word in words]}}}}}", **options)


@contextlib.contextmanager
def locked(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def test_tree_in_another_users_folder_is_read_and_not_run(node):
    gpus = Simulation(node)
    node.root = node.root.rename(made(node.folder / "theirs") / "root")
    node.journals.clear()
    gpus.log = node.root / LIB / "simulated.log"
    os.chown(node.root.parent, OTHER, OTHER)
    report = check(node, "driver", "gpu", "cuda", "rdma")
    report.blames("plugin_refused", f"theirs belongs to user {OTHER}", "chown root", status="unknown")
    assert {each["probe"] for each in report.problems} == {"gpu", "cuda", "rdma"}
    assert report.find(probe="driver", status="pass") and not gpus.journal("")
    os.chown(node.root.parent, 0, 0)
    node.root.parent.chmod(0o1777)
    check(node, "gpu").is_clean()
    assert gpus.journal("")


def test_loader_cache_that_others_can_write_loads_nothing(node):
    gpus = Simulation(node)
    (node.root / "etc/ld.so.cache").chmod(0o666)
    check(node, "gpu").blames("library_untrusted", "/etc/ld.so.cache", status="warn")
    assert not gpus.journal("")


def test_node_is_judged_alike_without_openat2(node):
    Simulation(node)
    old_kernel = cc(node.folder / "old-kernel", WITHOUT_OPENAT2)
    assert check(node, "driver", "gpu", prefix=[old_kernel]).is_clean().timeless() == check(
        node, "driver", "gpu").timeless()


@pytest.mark.parametrize("command", [
    "/bin/sh|{script}", "/bin/bash|-o|pipefail|-e|{script}", "/usr/bin/env|A=b|sh|{script}", "/usr/bin/env|{script}",
    "/usr/bin/env|-S|sh {script}", "/usr/bin/env|PATH={folder}|site", "/usr/bin/timeout|-s|KILL|60|nice|{script}",
    "/bin/sh|-c|cd /; {script} -q", "/bin/sh|-ec|. {script}", "/usr/bin/flock|{folder}/lock|{script}",
], ids=lambda command: command.replace("|", " "))
def test_script_is_checked_behind_whatever_starts_it(node, command):
    script = written(node.folder / "bin/site", f"#!/bin/sh\n: > {node.folder}/ran\n")
    words = command.format(script=script, folder=script.parent).split("|")
    os.chown(script, OTHER, OTHER)
    check_command(node, *words).blames("plugin_refused", f"{script} belongs to user {OTHER}", status="unknown")
    assert not (node.folder / "ran").exists()
    os.chown(script, 0, 0)
    check_command(node, *words).is_clean()
    assert (node.folder / "ran").exists()


@pytest.mark.parametrize("line", ["{folder}/shell", "/usr/bin/env shell"])
def test_interpreter_of_a_script_is_checked(node, line):
    shell = Path(shutil.copy("/bin/sh", made(node.folder / "bin") / "shell"))
    script = written(node.folder / "site", f"#!{line.format(folder=shell.parent)}\n")
    path = {"PATH": f"/usr/bin:{shell.parent}"}
    check_command(node, script, env=path).is_clean()
    shell.chmod(0o777)
    check_command(node, script, env=path).blames("plugin_refused", f"{shell} is writable", status="unknown")


def test_places_where_others_could_add_code_are_refused(node):
    shared = made(node.folder / "shared", 0o1777)
    for words in (["/bin/sh", shared / "missing"], ["/usr/bin/env", f"PATH={shared}:/usr/bin", "true"],
                  ["/usr/bin/python3", written(shared / "site.py", "")],
                  ["/usr/bin/env", f"LD_LIBRARY_PATH={shared}", "true"],
                  [program(node.folder / "site", RUNPATH + f"{shared}/build")]):
        check_command(node, *words).blames("plugin_refused", f"{shared} is writable by everyone", status="unknown")


def test_data_of_a_script_may_be_anyones(node):
    shared = made(node.folder / "shared", 0o1777)
    data = written(shared / "data", "", 0o777)
    script = written(shared / "site", "#!/bin/sh\n")
    for words in ([script, data, shared], ["/bin/sh", script, data], ["/usr/bin/env", "-C", shared, "cat", data],
                  ["/bin/sh", "-c", f"test -d {shared} && cat {data} > {shared}/copy; exit 0"],
                  ["/usr/bin/flock", shared / "lock", script]):
        check_command(node, *words).is_clean()


def relink(plugin, *flags):
    """Makes the scripted plugin one that a plugin with these linker flags needs. dlsym finds its entry there."""
    inner = shutil.copy(BUILD / "tests/scripted.so", made(plugin.file.parent / "inner") / "one.so")
    Path(f"{inner}.script").symlink_to(f"{plugin.file}.script")
    cc(plugin.file, "", "-shared", "-Wl,--no-as-needed", inner, *flags)


def test_libraries_of_a_plugin_are_checked(node):
    plugin = Scripted(node, "one", PASS)
    needed = library(node.folder / "lib/libneeded.so")
    relink(plugin, needed, RUNPATH + str(needed.parent))
    os.chown(needed, OTHER, OTHER)
    check_plugins(node, plugin).blames("plugin_refused", f"{needed} belongs to user {OTHER}", status="unknown")
    assert not plugin.runs()
    os.chown(needed, 0, 0)
    check_plugins(node, plugin).is_clean()


@pytest.mark.parametrize("tag", [RPATH, RUNPATH], ids=["RPATH", "RUNPATH"])
def test_missing_search_folder_counts_where_others_could_make_it(node, tag):
    plugin = Scripted(node, "one", PASS)
    relink(plugin, tag + f"{made(node.folder / 'tmp')}/build/lib")
    check_plugins(node, plugin).is_clean()
    made(node.folder / "tmp", 0o1777)
    check_plugins(node, plugin).blames("plugin_refused", "tmp/build does not exist", status="unknown")


@pytest.mark.parametrize("spoil, words", [
    (lambda file: file.chmod(0o666), "config.yaml is writable by everyone"),
    (lambda file: os.chown(file.parent, OTHER, OTHER), f"etc belongs to user {OTHER}")], ids=["file", "folder"])
def test_config_that_others_can_change_is_refused(node, spoil, words):
    file = written(node.folder / "etc/config.yaml", f"probes: {{site: {{command: [/bin/mkdir, {node.folder}/ran]}}}}")
    spoil(file)
    done = run("check", "--probe=site", "--config", file)
    assert done.returncode == 2 and words in done.stderr and "chmod go-w" in done.stderr
    assert not (node.folder / "ran").exists()
    report_of("check", "--probe=site", "--config=/dev/stdin", input=file.read_text()).is_clean()


def test_reload_keeps_the_old_config_when_others_can_change_the_new(node):
    with serve_plugins(node, Scripted(node, "one", PASS)) as daemon:
        node.config.chmod(0o666)
        daemon.reload(node.config.read_text())
        assert "writable by everyone" in daemon.log.read_text()
        eventually(lambda: daemon.metrics()["config_reload_ok"] == 0)
        daemon.wait_until_ready()


def fill_as_kubelet(volume):
    written(volume / "..2026_01_01/config.yaml", "probes: {site: {command: [/bin/true]}}", 0o644)
    (volume / "..data").symlink_to("..2026_01_01")
    (volume / "config.yaml").symlink_to("..data/config.yaml")
    return made(volume, 0o777)


@pytest.mark.parametrize("source, mount, code", [
    ("pods/1/volumes/kubernetes.io~configmap/config", "mount --bind -o ro {0} {1}", 0),
    ("secret", "mount -t tmpfs -o mode=777 none {1}; cp -a {0}/. {1}", 0),
    ("anyones", "mount --bind -o ro {0} {1}", 2)], ids=["ConfigMap", "in memory", "read-only view of an open folder"])
def test_open_mount_point_is_trusted_only_as_a_pods_volume(node, source, mount, code):
    point = made(node.folder / "etc")
    prefix = with_mounts(mount.format(fill_as_kubelet(node.folder / source), point))
    done = run("check", "--probe=site", "--config", point / "config.yaml", prefix=prefix)
    assert done.returncode == code, done.stderr


def test_state_in_an_empty_dir_is_saved(node):
    volume = made(node.folder / "pods/1/volumes/kubernetes.io~empty-dir/state", 0o777)
    prefix = with_mounts(f"mount --bind {volume} {made(node.state)}")
    with serve_plugins(node, Scripted(node, "one", PASS), prefix=prefix):
        eventually((volume / "state.json").exists)


@pytest.mark.parametrize("namespace", [[], ["unshare", "--map-root-user"]], ids=["plain", "user namespace"])
def test_ordinary_user_may_run_own_and_roots_files(public, namespace):
    copy = made(public / "own")
    shutil.copy(PROGRAM, made(copy / "bin"))
    shutil.copy(BUILD / "lib/accelvitals/accelvitals-worker", made(copy / "lib/accelvitals"))
    config = written(copy / "config.yaml", f"probes: {{site: {{command: [{written(public / 'site', '#!/bin/sh')}]}}}}")
    subprocess.run(["chown", "-R", f"{OTHER}:{OTHER}", copy], check=True)
    config.chmod(0o664)
    done = subprocess.run([*AS_OTHER, *namespace, copy / "bin/accelvitals", "check", "--probe=site",
                           "--config", config],
                          capture_output=True, text=True, cwd="/")
    assert done.returncode == 0, done.stdout + done.stderr


def test_state_folder_that_others_can_change_is_left_alone_until_mended(node):
    plugin = Scripted(node, "one", FAIL)
    with serve_plugins(node, plugin) as daemon:
        daemon.control("recheck")
    saved = (node.state / "state.json").read_bytes()
    node.state.chmod(0o1777)
    plugin.does(BUSY)
    assert not check_plugins(node, plugin, more=["--state-dir", node.state]).problems
    assert "is not used" in run("check", "--probe=one", "--config", node.config, "--state-dir", node.state).stderr
    with serve_plugins(node, plugin) as daemon:
        eventually(lambda: f"{node.state} is writable by everyone" in daemon.get("/health")[1])
        assert not daemon.report().find(reason="scripted_fault")
        assert (node.state / "state.json").read_bytes() == saved
        node.state.chmod(0o755)
        daemon.wait_for(reason="scripted_fault")
        eventually(lambda: daemon.metrics()["state_saved"] == 1)


def test_no_state_folder_is_made_in_another_users_folder(node):
    node.state = made(node.folder / "theirs") / "state"
    os.chown(node.state.parent, OTHER, OTHER)
    with serve_plugins(node, Scripted(node, "one", PASS)) as daemon:
        eventually(lambda: f"theirs belongs to user {OTHER}" in daemon.get("/health")[1])
        daemon.wait_until_ready()
    assert not node.state.exists()


def test_state_is_saved_while_another_locks_what_all_can_open(node):
    with locked(made(node.state)), serve_plugins(node, Scripted(node, "one", PASS)):
        eventually((node.state / "state.json").exists)
        assert stat.S_IMODE((node.state / "lock").stat().st_mode) == 0o600


def test_no_user_can_keep_a_gpu_from_being_tested_unnoticed(node):
    Simulation(node, count=1)
    folder = next(file.parent for file in node.root.glob("sys/devices/**/vendor") if "10de" in file.read_text())
    private = written(folder / "resource0", "", 0o600)
    with locked(folder):
        check(node, "cuda").is_clean().one(check="kernel", status="pass")
    private.unlink()
    with locked(folder):
        report = report_of("check", "--probe=cuda", "--root", node.root, "--config", node.config)
    report.blames("gpu_locked", "lslocks", status="warn")
