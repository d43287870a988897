"""The Helm chart and deploy/kubernetes, on a real API server with the real DaemonSet controller."""
import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.kubernetes import control_plane
from harness.nvidia import add_gpus, gpu_address
from harness.packages import inside, unpack_tarball
from harness.parts import REPOSITORY, part
from harness.program import ENVIRONMENT, PATIENCE, PROGRAM, Daemon, eventually, serve
from harness.scripted import FAIL, PASS, Scripted, finding, with_plugins
from harness.servers import free_port, output_of, running

CHART = REPOSITORY / "deploy/helm/accelvitals"
EXAMPLES = REPOSITORY / "deploy/kubernetes"
NODES = ["gpu-1", "gpu-2", "gpu-3"]
TAINT = "accelvitals/unfit"


def operator_kind(kind):
    """Stands in for a resource definition of the Prometheus Operator. It checks no field."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.monitoring.coreos.com"},
            "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                     "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}]}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.create(*({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}} for name in NODES),
                       operator_kind("PodMonitor"), operator_kind("PrometheusRule"))
        yield cluster


def install(cluster, *settings):
    cluster.helm("upgrade", "--install", "--reset-values", "accelvitals", CHART, *(f"--set={s}" for s in settings))
    return cluster.get("daemonset", "accelvitals")["spec"]["template"]


def test_sick_nodes_do_not_stall_a_rollout(cluster):
    def pods_of(tag):
        pods = cluster.get("pods")["items"]
        return [pod["metadata"]["name"] for pod in pods if pod["spec"]["containers"][0]["image"].endswith(tag)]

    cluster.kubectl("taint", "node", NODES[0], "any=thing:NoExecute")
    install(cluster, "image.tag=old")
    eventually(lambda: len(pods_of("old")) == len(NODES))
    for pod in pods_of("old"):
        cluster.set_condition("pod", pod, "Ready", "True")
    eventually(lambda: cluster.get("daemonset", "accelvitals")["status"].get("numberAvailable") == len(NODES))
    # No new pod ever becomes ready, as if every node had fallen sick.
    install(cluster, "image.tag=new")
    eventually(lambda: len(pods_of("new")) == len(NODES))


def test_the_operator_gets_a_monitor_of_pods_and_valid_rules(cluster, tmp_path):
    pod = install(cluster, "podMonitor.enabled=true", "rules.enabled=true", "rules.manualUrl=https://wiki.example/av/")
    monitor = cluster.get("podmonitor", "accelvitals")["spec"]
    assert monitor["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    assert monitor["podMetricsEndpoints"][0]["port"] == pod["spec"]["containers"][0]["ports"][0]["name"]

    rules = json.dumps(cluster.get("prometheusrule", "accelvitals")["spec"])
    assert "https://wiki.example/av/reasons.md#" in rules and "file:" not in rules
    (tmp_path / "rules.yaml").write_text(rules)
    output_of(part("prometheus") / "usr/bin/promtool", "check", "rules", tmp_path / "rules.yaml")


@pytest.mark.parametrize("values", ["prot: 1", "port: http", "config: {expect: {cuda: 12.10}}"])
def test_mistakes_in_the_values_are_refused(values):
    done = subprocess.run([part("kubernetes") / "bin/helm", "template", CHART, "--values=-"], input=values, text=True,
                          capture_output=True)
    assert done.returncode != 0 and "schema" in done.stderr


def container_command(pod, scratch, volumes):
    """The container's own command line and mounts, in a root that is laid out as the image is."""
    image = scratch / "image"
    unpack_tarball(scratch, image / "opt/accelvitals")
    for name in ("bin", "lib", "lib64"):
        (image / name).symlink_to(f"usr/{name}")
    container = pod["containers"][0]
    mounts = {"/usr": ("/usr", "ro"), "/proc": ("/proc", "rw"), "/dev": ("/dev", "rw")}
    for mount in container["volumeMounts"]:
        mounts[mount["mountPath"]] = (volumes[mount["name"]], "ro" if mount.get("readOnly") else "rw")
    path = re.search(r"^ENV (PATH=.*)", (REPOSITORY / "deploy/image/Containerfile").read_text(), re.MULTILINE)[1]
    variables = [f"{each['name']}={each['value']}" for each in container["env"]]
    return [*inside(image, mounts), "env", "-i", path, *variables, *container["command"], *container["args"]]


def test_the_containers_command_judges_a_read_only_host(cluster, node, scratch):
    pod = install(cluster, "address=127.0.0.1", f"port={free_port()}", "config.probes.kernel_log.interval=1s")["spec"]
    container = pod["containers"][0]
    assert "nvidia.com" not in json.dumps(container["resources"])
    add_gpus(node)
    volumes = {"host": node.root, "state": node.state, "config": scratch / "config"}
    node.state.mkdir()
    volumes["config"].mkdir()
    (volumes["config"] / "config.yaml").write_text(cluster.get("configmap", "accelvitals")["data"]["config.yaml"])

    log = scratch / "log"
    with log.open("w") as stream, running(*container_command(pod, scratch, volumes), stderr=stream) as process:
        daemon = Daemon(process, log, node)
        assert daemon.port == container["ports"][0]["containerPort"]
        assert "CapEff:\t00000004000c4004" in Path(f"/proc/{process.pid}/status").read_text()
        assert re.search(r" /host ro,", Path(f"/proc/{process.pid}/mountinfo").read_text())
        node.log(f"NVRM: Xid (PCI:{gpu_address(0)[:-2]}): 79, GPU has fallen off the bus.")
        daemon.wait_for(reason="gpu_off_bus")
        eventually(lambda: not daemon.report().find(reason="pending"))
        report = daemon.report()
        assert report.document["node"] == "gpu-017"
        assert not report.find(reason="not_permitted") and not report.find(status="unknown"), str(report)
        assert daemon.get(container["readinessProbe"]["httpGet"]["path"])[0] == 503
        assert daemon.get(container["livenessProbe"]["httpGet"]["path"])[0] == 200
    assert list(node.state.iterdir())


def test_the_condition_becomes_a_taint(cluster):
    cluster.kubectl("create", "namespace", "accelvitals")
    cluster.kubectl("apply", "--kustomize", EXAMPLES / "taint")
    token = cluster.kubectl("create", "token", "accelvitals-taint", "--namespace=accelvitals").strip()

    def tainted_after(*statuses):
        for name, status in zip(NODES, statuses):
            cluster.set_condition("node", name, "AcceleratorProblem", status)
        output_of(EXAMPLES / "taint/taint-nodes", env=cluster.environment_of("tainter", token))
        return [each["metadata"]["name"] for each in cluster.get("nodes")["items"] if TAINT in json.dumps(each["spec"])]

    assert tainted_after("True", "Unknown") == ["gpu-1"]
    assert tainted_after("Unknown", "True", "False") == ["gpu-1", "gpu-2"]
    assert tainted_after("False", "True") == ["gpu-2"]


def test_the_problem_detectors_plugin_speaks_its_exit_codes(node):
    def answer(port):
        done = subprocess.run([EXAMPLES / "node-problem-detector/check-node"], env={"ACCELVITALS_PORT": str(port)},
                              capture_output=True, text=True)
        return done.returncode, done.stdout.strip()

    rule = json.loads((EXAMPLES / "node-problem-detector/accelvitals.json").read_text())["rules"][0]
    assert rule["condition"] in (EXAMPLES / "taint/taint-nodes").read_text()
    probe = Scripted(node, "site", PASS)
    with serve(node, "site", config=with_plugins(node, "probes: {site: {interval: 1s}}")) as daemon:
        for line, expected in [(PASS, (0, "pass")), (FAIL, (1, "fail: scripted_fault (site)")),
                               (finding("warn", "odd"), (0, "warn: odd (site)")),
                               (finding("unknown", "blind"), (2, "unknown: blind (site)"))]:
            probe.does(line)
            eventually(lambda: answer(daemon.port) == expected)
    assert answer(daemon.port)[0] == 2


def test_the_init_container_waits_for_the_node(cluster, node):
    job = EXAMPLES / "wait-for-node.yaml"
    cluster.kubectl("apply", "--dry-run=server", "--filename", job)
    command = yaml.safe_load(job.read_text())["spec"]["template"]["spec"]["initContainers"][0]["command"]
    probe = Scripted(node, "site", FAIL)
    with serve(node, "site", config=with_plugins(node, "probes: {site: {interval: 1s}}")) as daemon:
        daemon.wait_for(reason="scripted_fault")
        words = [word.replace("$(HOST_IP):19405", daemon.address) for word in command[1:]]
        with running(PROGRAM, *words, env=ENVIRONMENT, stderr=subprocess.PIPE) as waiting:
            assert b"waiting" in waiting.stderr.readline()
            probe.does(PASS)
            assert waiting.wait(PATIENCE) == 0
