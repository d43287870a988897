"""Both RDMA probes on a real kernel's soft-RoCE devices. Each test puts back what it changes."""
import contextlib
import json
import shlex
import tempfile
from pathlib import Path

import pytest

from harness.node import LIB, Node
from harness.parts import PARTS, cc
from harness.program import PROGRAM, Report
from harness.rdma import LOOP, add_verbs_libraries
from harness.simulated import Simulation
from harness.vm import boot

NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"
LOOPBACKS = ("qp_loopback", "cm_loopback")
ONE = "probes: {rdma: {include: [rxe0]}}"
AUTOLOADER = "/proc/sys/kernel/modprobe"


# The adapter gets a copy of each buffer, as if its DMA went astray.
ASTRAY = """#include <stdint.h>
#include <stdlib.h>
void *ibv_reg_mr_iova(void *, void *, size_t, uint64_t, int);
void *ibv_reg_mr(void *pd, char *at, size_t bytes, int access) {
    char *other = aligned_alloc(4096, bytes + 4096);
    return ibv_reg_mr_iova(pd, other + (uintptr_t)at % 4096, bytes, (uintptr_t)at, access);
}"""


@pytest.fixture(scope="module")
def gpu_node():
    """Made before the boot, since the guest caches what it reads."""
    with tempfile.TemporaryDirectory(dir=PARTS) as folder:
        node = Simulation(Node(Path(folder)), cuda_memory_kib=4096).node
        add_verbs_libraries(node)
        node.install(f"/{LIB}", LIB, "librdmacm.so.1*")
        node.install(f"/{LIB}/libibverbs", f"{LIB}/libibverbs", "librxe-*")
        node.write("etc/libibverbs.d/rxe.driver", "driver rxe\n")
        node.ldconfig()
        cc(node.folder / "astray/libibverbs.so.1", ASTRAY, "-shared", "-libverbs",
           f"-Wl,--disable-new-dtags,-rpath,/{LIB}")
        yield node


@pytest.fixture(scope="module")
def vm(gpu_node):
    with boot() as guest:
        guest.run("echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad")
        guest.add_soft_roce(0)
        guest.add_soft_roce(1)
        # So that any user can reach the program, wherever it was built.
        guest.run(" ".join(["chmod o+x", *(shlex.quote(str(folder)) for folder in PROGRAM.parents)]))
        yield guest


@contextlib.contextmanager
def changed(vm, change, undo):
    vm.run(change)
    try:
        yield
    finally:
        vm.run(undo)


def in_namespace(setup, kinds="-m"):
    """A prefix that runs the program in namespaces of its own, after `setup`."""
    return f"""unshare {kinds} bash -ec {shlex.quote(setup + '; exec "$@"')} -"""


def emptied(folder):
    return f"mount -t tmpfs -o mode=755 none {folder}"


def overlaid(path, content):
    return in_namespace(f"echo {shlex.quote(content)} >/run/overlay; mount --bind /run/overlay {path}")


def loops_back(report, *ports, words=()):
    for port in ports:
        for name in LOOPBACKS:
            report.one("round_trip", *words, check=name, device=port, status="pass")
    return report


def test_both_loopbacks_move_data_on_two_devices(vm):
    """It works though there is no issm or umad node."""
    packets = "cat /sys/class/infiniband/rxe1/ports/1/hw_counters/{rdma_recvs,rcvd_rnr_err}"
    received, not_ready = map(int, vm.run(packets).split())
    report = loops_back(vm.check("rdma", "rdma_link", config="expect: {rdma_ports: 2}").is_clean(), "rxe0/1", "rxe1/1")
    assert report.one(check="cm_loopback", device="rxe1/1")["evidence"]["address"] == "192.0.2.5"
    received_now, not_ready_now = map(int, vm.run(packets).split())
    assert received_now >= received + 4 and not_ready_now == not_ready


def test_a_read_only_host_under_root_is_tested_with_its_own_providers(vm):
    prefix = in_namespace("mkdir -p /run/host; mount --rbind / /run/host; mount -o remount,bind,ro /run/host; "
                          + emptied("/etc/libibverbs.d"))
    loops_back(vm.check("rdma", config=ONE, prefix=prefix, more=["--root=/run/host"]).is_clean(), "rxe0/1")


def kubernetes_host(*changes):
    """As in the chart's pod, with few capabilities, and a /dev that is older than the RDMA devices."""
    steps = ["mkdir -p /run/host", "mount --rbind / /run/host", emptied("/run/host/var/lib"),
             "mkdir /run/host/var/lib/kubelet", emptied("/run/host/etc/systemd"),  # where slurmd may be enabled
             *changes, "mount -o remount,bind,ro /run/host", emptied("/dev/infiniband")]
    return in_namespace("; ".join(steps)) + " setpriv --bounding-set=-all,+dac_read_search,+ipc_lock,+sys_chroot"


@pytest.mark.parametrize("changes", [
    [emptied(f"/run/host/{LIB}"), emptied("/run/host/etc/libibverbs.d")],
    [f"mount --bind /etc/passwd /run/host/{LIB}/{name}" for name in ("libibverbs/librxe-*", "librdmacm.so.1")],
], ids=["absent", "broken"])
def test_a_kubernetes_host_is_tested_with_our_own_libraries(vm, changes):
    report = vm.check("rdma", config=ONE, prefix=kubernetes_host(*changes), more=["--root=/run/host"])
    loops_back(report.is_clean(), "rxe0/1").one("accelvitals image", check="library", status="pass")


def test_a_kubernetes_host_is_tested_with_its_libraries_if_we_have_none(vm):
    prefix = kubernetes_host(f"mount --bind /dev/null /{LIB}/libibverbs.so.1",
                             f"mount --bind /dev/null /run/host/{LIB}/librdmacm.so.1")
    report = vm.check("rdma", config=ONE, prefix=prefix, more=["--root=/run/host"]).is_clean()
    report.one(check="qp_loopback", status="pass")
    report.one("librdmacm", check="cm_loopback", reason="left_to_pods")


def test_an_unprivileged_user_and_its_limit_on_locked_memory(vm):
    loops_back(vm.check("rdma", config=ONE, prefix=f"ulimit -l unlimited; {NOBODY}").is_clean(), "rxe0/1")
    report = vm.check("rdma", config=ONE, prefix=f"ulimit -l 8192; {NOBODY}")
    loops_back(report.is_clean(), "rxe0/1").one("8 MiB", check="memlock", status="skip")
    report = vm.check("rdma", prefix=f"ulimit -l 64; {NOBODY}")
    report.blames("memlock_low", "64 KiB", "ibv_reg_mr")
    assert len(report.problems) == 1


def test_root_is_exempt_and_names_the_service_that_is_not(vm):
    start = "cp /bin/sleep /run/slurmd; ulimit -l 64; /run/slurmd 600 & echo $! >/run/slurmd.pid"
    with changed(vm, start, "kill $(</run/slurmd.pid); rm /run/slurmd.pid"):
        report = vm.check("rdma", config=ONE, prefix="ulimit -l 0;")
    loops_back(report, "rxe0/1").blames("memlock_low", "slurmd.service", status="warn")


@pytest.mark.parametrize("prefix, reason, words", [
    (in_namespace(emptied(f"/{LIB}/libibverbs")), "provider_missing", "ibverbs-providers"),
    (in_namespace(f"{emptied('/usr/local/etc')}; cp -r /etc/libibverbs.d /usr/local/etc; "
                  + emptied("/etc/libibverbs.d")), "provider_missing", "cp /usr/local/etc/libibverbs.d/rxe.driver"),
    (in_namespace(f"file=$(echo /{LIB}/libibverbs/librxe-*); sed s/_PRIVATE_./_PRIVATE_9/g $file >/run/other; "
                  "mount --bind /run/other $file"), "provider_mismatch", "IBVERBS_PRIVATE_9"),
    (in_namespace(emptied("/dev/infiniband")), "uverbs_node_missing", "--device /dev/infiniband"),
    (overlaid("/sys/class/infiniband/rxe0/node_guid", "0000:0000:0000:0000"), "node_guid_zero", "rxe0"),
    (in_namespace("mount --bind /dev/null /dev/infiniband/rdma_cm"), "rdma_cm_unavailable", "/dev/infiniband/rdma_cm"),
    (overlaid(f"/{LIB}/librdmacm.so.1", ""), "rdma_cm_unavailable", "librdmacm"),
    (overlaid("/sys/class/infiniband/rxe0/ports/1/gids/1", "::"), "no_usable_gid", "192.0.2.1"),
], ids=lambda value: "" if value.startswith("unshare") else value)
def test_the_first_gap_is_named(vm, prefix, reason, words):
    report = vm.check("rdma", config=ONE, prefix=prefix)
    report.blames(reason, words)
    assert len(report.problems) == 1


def test_a_provider_of_absent_hardware_does_not_load(vm):
    with changed(vm, "echo driver absent >/etc/libibverbs.d/absent.driver", "rm /etc/libibverbs.d/absent.driver"):
        vm.check("rdma", config=ONE).is_clean()


def test_a_pod_owns_one_device_of_two_but_a_host_needs_both(vm):
    pod = in_namespace("cp -a /dev/infiniband /run; mount -t tmpfs none /dev/infiniband; "
                       "cp -a /run/infiniband/{uverbs1,rdma_cm} /dev/infiniband")
    loops_back(vm.check("rdma", prefix=pod).is_clean(), "rxe1/1").one(device="rxe0", reason="not_assigned")
    with changed(vm, "mv /dev/infiniband/uverbs0 /dev/aside", "mv /dev/aside /dev/infiniband/uverbs0"):
        report = vm.check("rdma")
    loops_back(report, "rxe1/1").blames("uverbs_node_missing", "mknod -m 666 /dev/infiniband/uverbs0 c 231 192")


def test_a_node_that_only_root_may_open(vm):
    with changed(vm, "chmod 600 /dev/infiniband/uverbs0", "chmod 666 /dev/infiniband/uverbs0"):
        vm.check("rdma", config=ONE, prefix=NOBODY).blames("uverbs_node_denied", "chmod 666", "0600")
        loops_back(vm.check("rdma", config=ONE), "rxe0/1").blames("uverbs_node_denied", status="warn")


def test_rdma_ucm_is_not_loaded_and_the_probe_does_not_load_it(vm):
    with changed(vm, "rmmod rdma_ucm", f"echo /sbin/modprobe >{AUTOLOADER}; modprobe rdma_ucm"):
        vm.check("rdma", config=ONE).blames("rdma_cm_unavailable", "modprobe rdma_ucm", status="warn")
        vm.run(f"test ! -e /sys/module/rdma_ucm; {LOOP} rxe0 cm; rmmod rdma_ucm; echo /bin/false >{AUTOLOADER}")
        report = vm.check("rdma", config=ONE)
    report.blames("rdma_cm_unavailable", "rdma_ucm")
    report.one(check="qp_loopback", status="pass")


def test_another_network_namespace(vm):
    namesake = ("ip link add veth0 up type veth peer name other; ip link set other up; "
                "ip address add 198.51.100.1/24 dev veth0; ip route add default dev veth0")
    for setup in (namesake, f"{namesake}; mount -t sysfs none /sys"):
        report = vm.check("rdma", config=ONE, prefix=in_namespace(setup, "-mn"))
        report.is_clean().one("another network namespace", check="cm_loopback")
    exclusive = "for try in {1..50}; do rdma system set netns exclusive && exit; sleep 0.2; done; false"
    with changed(vm, exclusive, "rdma system set netns shared"):
        for prefix in ("unshare -n", in_namespace("mount -t sysfs none /sys", "-mn")):
            vm.check("rdma", config=ONE, prefix=prefix).blames("wrong_namespace", "rxe0")


def test_addresses_are_chosen_by_content(vm):
    restore = "ip address flush dev veth0; ip address add 192.0.2.1/30 dev veth0"
    holes = """for n in 1 2 3; do ip address add 2001:db8::$n/64 dev veth0; done
               ip -4 address flush dev veth0; ip address del 2001:db8::1/64 dev veth0"""
    with changed(vm, holes, restore):
        loops_back(vm.check("rdma", config=ONE).is_clean(), "rxe0/1", words=["2001:db8::"])
        vm.run("ip address flush dev veth0 scope global")
        loops_back(vm.check("rdma", config=ONE).is_clean(), "rxe0/1", words=["fe80::"])
        vm.run("ip address flush dev veth0")
        assert len(vm.check("rdma", config=ONE).is_clean().find(reason="no_address")) == 2


def test_netlink_tells_that_soft_roce_is_no_sub_device_whatever_its_name(vm):
    with changed(vm, "rdma dev set rxe1 name smi0", "rdma dev set smi0 name rxe1"):
        vm.run(f"{PROGRAM} capture --probe rdma_link --output /run/smi.capture")
    report = Report(json.loads(vm.run(f"{PROGRAM} replay /run/smi.capture --format json")))
    report.one(check="state", device="smi0/1", status="pass")


def test_a_vrf_gives_no_false_alarm(vm):
    enslave = "modprobe vrf; ip link add blue up type vrf table 7; ip link set veth0 master blue"
    with changed(vm, enslave, "ip link del blue"):
        report = vm.check("rdma")
    loops_back(report.is_clean(), "rxe1/1").one("VRF blue", check="cm_loopback", reason="loopback_inconclusive")


def test_a_port_that_drops_its_packets_fails_and_hides_no_other(vm):
    lose = "ip rule add pref 1 to 192.0.2.1 blackhole; ip rule add pref 2 table local; ip rule del pref 0"
    with changed(vm, lose, "ip rule add pref 0 table local; ip rule del pref 1; ip rule del pref 2"):
        report = vm.check("rdma")
        in_pod = vm.check("rdma", prefix=kubernetes_host(emptied(f"/run/host/{LIB}")), more=["--root=/run/host"])
    for each in (report, in_pod):
        loops_back(each, "rxe1/1").blames("loopback_failed", device="rxe0/1")


def test_bytes_that_do_not_arrive_are_noticed(vm, gpu_node):
    report = vm.check("rdma", config=ONE, prefix=f"LD_LIBRARY_PATH={gpu_node.folder}/astray")
    report.blames("loopback_corrupt", "arrived changed", action="service_hardware")
    assert [problem["check"] for problem in report.problems] == list(LOOPBACKS)


def test_gpudirect_with_a_simulated_gpu(vm, gpu_node):
    """Under --root, with a tree that has the guest's real RDMA devices. Simulated GPU memory is host memory."""
    def check(prefix=""):
        return vm.check("rdma", config=ONE, prefix=prefix, more=[f"--root={root}"])

    root = gpu_node.root
    vm.run(f"""for folder in dev/infiniband sys/devices/virtual sys/class/{{infiniband,infiniband_verbs,misc}}; do
                   mkdir -p {root}/$folder; mount --bind /$folder {root}/$folder
               done
               echo '4,1,1,-;nvidia_peermem: disagrees about version of symbol ib_register_peer_memory_client' \\
                   >{root}/dev/kmsg""")
    loops_back(check(), "rxe0/1").blames("gpudirect_unavailable", "rxe0", "another RDMA stack", status="warn")
    vm.run(f"mkdir -p {root}/sys/module/nvidia_peermem; echo 535 >{root}/sys/module/nvidia_peermem/version; "
           f"echo 0.processes=1 >>{root}/{LIB}/simulated.conf")
    check().is_clean().one("peer memory", "0000:1a:00.0", check="gpu_registration", device="rxe0", status="pass")
    with changed(vm, f"mkdir -p {root}/var/lib/kubelet; mv {root}/{LIB}/libibverbs {root}/aside",
                 f"rmdir {root}/var/lib/kubelet; mv {root}/aside {root}/{LIB}/libibverbs"):
        check().is_clean().one(check="gpu_registration", status="pass")
    check("ulimit -l 1536; setpriv --bounding-set -ipc_lock").blames("gpudirect_failed", "ibv_reg_mr", status="warn")
    vm.run(f"echo 1.processes=1 >>{root}/{LIB}/simulated.conf")
    check().is_clean().one(check="gpu_registration", reason="gpu_busy")


def test_the_listener_turns_away_a_request_without_its_nonce(vm):
    assert vm.run(f"{LOOP} rxe0 stranger").splitlines()[-1] == "RDMA_CM_EVENT_REJECTED 28"


def test_a_thousand_loopbacks_leak_nothing(vm):
    seen = vm.run(f"""rdma resource | paste -s
        {LOOP} rxe0 repeat 500 & loop=$!
        for stop in before after; do
            until grep -q stopped /proc/$loop/status; do kill -0 $loop; sleep 0.5; done
            echo $(rdma resource) $(ls /proc/$loop/fd | wc -l); kill -CONT $loop
        done
        wait $loop; rdma resource | paste -s""").splitlines()
    assert seen[1] == seen[2] and seen[0] == seen[3] and "qp" in seen[0]


def test_a_cable_is_pulled_a_device_renamed_and_a_link_flaps(vm):
    def shows(condition):
        def matching():
            body = vm.get("/health")[1]
            return body and condition(report := Report(json.loads(body))) and report
        return vm.until(matching)

    def pull_and_return(port):
        vm.run("ip link set cable1 down")
        shows(lambda report: report.find(reason="port_down")).blames("port_down", "veth1 has no carrier", device=port)
        vm.run("ip link set cable1 up")
        return shows(lambda report: not report.find(reason="port_down"))

    vm.write("/run/serve.yaml", "probes: {rdma_link: {interval: 2s}}")
    start = f"""{PROGRAM} serve --probe rdma_link --listen 127.0.0.1:19405 --config /run/serve.yaml \\
                    --state-dir /run/state & echo $! >/run/serve.pid"""
    with changed(vm, start, "kill $(</run/serve.pid); ip link set cable1 up; rdma dev set fast1 name rxe1 || true"):
        shows(lambda report: report.status == "pass")
        pull_and_return("rxe1/1").is_clean()
        vm.run("rdma dev set rxe1 name fast1")
        shows(lambda report: report.find(device="fast1/1")).is_clean()
        loops_back(vm.check("rdma").is_clean(), "fast1/1")
        pull_and_return("fast1/1").is_clean()
        pull_and_return("fast1/1").blames("link_flapping", "3 link drops")


def test_a_device_is_deleted_while_it_is_tested(vm):
    """strace holds the worker up at the connection manager's node, after the first loopback."""
    vm.add_soft_roce(2)
    hold = ("strace -f -o /run/trace -P /dev/infiniband/rdma_cm "
            "-e trace=openat -e inject=openat:signal=STOP:when=1")
    vm.run("""(until held=$(awk '/stopped by/ {print $1; exit}' /run/trace) && [[ $held ]]; do
                   ((++tries < 300)); sleep 0.5
               done
               rdma link delete rxe2 &
               while [[ -e /sys/class/infiniband_verbs/uverbs2 ]] && ((++tries < 400)); do sleep 0.5; done
               kill -CONT $held) &""")
    report = vm.check("rdma", config="probes: {rdma: {include: [rxe2]}}", prefix=hold).is_clean()
    report.one(check="qp_loopback", status="pass")
    report.one("during the test", check="cm_loopback", reason="port_inactive")
