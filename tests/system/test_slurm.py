"""deploy/slurm/health-check, as the HealthCheckProgram of a real slurmd."""
import contextlib
import os

import pytest

from harness.parts import REPOSITORY, need_root
from harness.program import ENVIRONMENT, PATIENCE, PROGRAM, eventually, serve
from harness.servers import free_port, is_listening, output_of, running
from harness.vm import tool

CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/controller
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
MessageTimeout=60
MailProg=/bin/true
HealthCheckProgram={program}
HealthCheckInterval=1
NodeName=gpu-017 NodeHostname=localhost NodeAddr=127.0.0.1
PartitionName=all Nodes=ALL
"""
# Slurm binds to the address of the host's name.
AS_LOCALHOST = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]


class Cluster:
    """One node, whose health is what a site's script says."""

    def __init__(self, node, daemon):
        self.node = node
        self.daemon = daemon
        self.environment = ENVIRONMENT | {"SLURM_CONF": str(node.folder / "slurm.conf")}
        self.checks = node.write("checks", "")
        self.program = node.script(f"""export SLURM_CONF={node.folder}/slurm.conf PATH={PROGRAM.parent}:/usr/bin:/bin
                                       {REPOSITORY}/deploy/slurm/health-check --listen {daemon.address}
                                       echo >>{self.checks}""", "health-check")

    def update(self, *settings):
        output_of("scontrol", "update", "NodeName=gpu-017", *settings, env=self.environment)

    def state(self):
        """(state, reason), once slurmd has run a whole health check."""
        done = self.checks.stat().st_size
        eventually(lambda: self.checks.stat().st_size >= done + 2)
        line = output_of("sinfo", "--noheader", "--Node", "--format=%T|%E", env=self.environment)
        return tuple(line.strip().split("|", 1))

    def becomes(self, status, message="It is so."):
        # At once: a run that found no file, or half of one, would fail and drain the node.
        draft = self.node.write("draft", f"{['pass', 'warn', 'fail', 'unknown'].index(status)} {message}\n")
        draft.replace(self.node.root / "verdict")
        self.daemon.control("recheck")
        return self.state()


@pytest.fixture
def cluster(node):
    need_root()
    folder = node.folder
    verdict = node.write("verdict", "0 fine\n")
    site = node.script(f'read -r code words <{verdict}; echo "$words"; exit "$code"')
    ports = {"controller_port": free_port(), "node_port": free_port()}
    with contextlib.ExitStack() as stack:
        daemon = stack.enter_context(serve(node, "site", config=f"probes: {{site: {{command: {site}, interval: 1s}}}}"))
        cluster = Cluster(node, daemon)
        (folder / "slurm.conf").write_text(CONFIG.format(folder=folder, program=cluster.program, **ports))
        key = node.write("munge.key", os.urandom(128), mode=0o600)
        files = [f"--{name}={folder}/munge.{name}" for name in ("socket", "pid-file", "seed-file")]
        stack.enter_context(running(tool("munged"), "--foreground", "--force", f"--key-file={key}", *files))
        eventually((folder / "munge.socket").exists)
        stack.enter_context(running(*AS_LOCALHOST, tool("slurmctld"), "-D", "-i", env=cluster.environment))
        eventually(lambda: is_listening(ports["controller_port"]))
        stack.enter_context(running(*AS_LOCALHOST, tool("slurmd"), "-D", "-N", "gpu-017", env=cluster.environment))
        eventually(lambda: cluster.state() == ("idle", "none"))
        yield cluster


def test_it_drains_and_resumes_only_its_own(cluster):
    assert cluster.becomes("warn") == ("idle", "none")
    assert cluster.becomes("unknown") == ("idle", "none")

    state, reason = cluster.becomes("fail", 'The "scratch" disk [a@b] is $(gone) State=RESUME')
    assert state == "drained"
    assert reason.startswith("accelvitals: command_failed: ")
    assert "The 'scratch' disk [a@b] is $(gone) State=RESUME" in reason
    assert cluster.becomes("unknown") == (state, reason)  # no evidence ends no failure
    assert cluster.becomes("pass") == ("idle", "none")

    cluster.update("State=DRAIN", "Reason=new cables")
    assert cluster.state() == ("drained", "new cables")
    assert cluster.becomes("fail") == ("drained", "new cables")

    cluster.update("State=RESUME")
    assert cluster.state()[1].startswith("accelvitals: ")
    cluster.daemon.process.terminate()
    cluster.daemon.process.wait(PATIENCE)
    assert cluster.state()[0] == "drained"
