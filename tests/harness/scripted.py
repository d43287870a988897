"""Plugins that do as a test says. tests/scripted_probe is the other half."""
import os
import shutil
from pathlib import Path

from harness.parts import BUILD
from harness.program import check, serve

STATUSES = ["skip", "pass", "warn", "unknown", "fail"]
ACTIONS = ["none", "restart_job", "fix_software", "reset_gpu", "reboot", "check_fabric", "service_hardware"]
LAYERS = ["hardware", "kernel_module", "device_nodes", "libraries", "api_calls", "toolkits", "site"]
ROLES = ["standalone", "source", "symptom", "deferral", "no_evidence"]
ONSETS = ["at_once", "second_try", "after_start", "lasting", "blocked_call"]
RECOVERIES = ["next_pass", "same_condition", "reset", "repair"]
SOFTWARE, DEVICE, LINK, KERNEL_LOG = 1, 2, 4, 8
HANG = ("wait", "/never/there")


def finding(status="pass", reason="", check="main", device="", subject="", action="none", layer="site",
            role="standalone", message="It is so.", fix="Mend it.", onset="at_once", recovery="next_pass",
            **evidence):
    return ("finding", check, device, subject, STATUSES.index(status) - 1, reason, ACTIONS.index(action),
            LAYERS.index(layer), ROLES.index(role), message, fix, ONSETS.index(onset), RECOVERIES.index(recovery),
            *(word for pair in evidence.items() for word in pair))


def event(message, kind="error", device="", job="", time=0, **evidence):
    return ("event", kind, device, job, message, time, *(word for pair in evidence.items() for word in pair))


def step(call, device="", kind="vendor"):
    return ("step", call, device, ["vendor", "advisory", "own"].index(kind))


PASS = finding()
FAIL = finding("fail", "scripted_fault")


class Scripted:
    """A plugin in the node's own plugin folder. `declared` holds fields of its av_probe, or abi, or
    load_after: a file that must exist before it loads."""

    def __init__(self, node, name, *lines, **declared):
        self.name = name
        self.file = node.folder / "plugins" / f"{name}.so"
        self.notes = node.folder / f"{name}.runs"
        node.journals.append(self.notes)
        self.declared = declared
        self.file.parent.mkdir(exist_ok=True)
        shutil.copy(BUILD / "tests/scripted.so", self.file)
        self.does(*lines)

    def does(self, *lines):
        lines = [*(("declare", *item) for item in self.declared.items()), ("note", self.notes), *lines]
        draft = self.file.with_suffix(".draft")
        draft.write_bytes(os.fsencode("".join("\t".join(map(str, line)) + "\n" for line in lines)))
        draft.replace(f"{self.file}.script")

    def runs(self):
        """The process id of each main run so far."""
        return [int(word) for word in self.notes.read_text().split()] if self.notes.exists() else []


def with_plugins(node, more=""):
    """A config that finds the node's scripted plugins."""
    return f"plugin_dir: {node.folder}/plugins\n{more}"


def check_plugins(node, *plugins, config="", **options):
    return check(node, *(plugin.name for plugin in plugins), config=with_plugins(node, config), **options)


def serve_plugins(node, *plugins, config="", **options):
    return serve(node, *(plugin.name for plugin in plugins), config=with_plugins(node, config), **options)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
