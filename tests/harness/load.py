"""`check --load`, to its end or in the background."""
import contextlib
import json
import subprocess

from harness.program import ENVIRONMENT, PATIENCE, PROGRAM, Report, check, eventually, flags


def load(node, *probes, seconds=2, config="", more=()):
    return check(node, *(probes or ["cuda"]), config=config, more=[f"--load={seconds}s", "--budget=2m", *more])


class RunningLoad:
    def __init__(self, process, progress):
        self.process = process
        self.progress = progress

    def wait_until_it_says(self, words):
        eventually(lambda: words in self.progress.read_text() or self.process.poll() is not None)
        assert words in self.progress.read_text()

    def report(self):
        return Report(json.loads(self.process.communicate(timeout=PATIENCE)[0]))


@contextlib.contextmanager
def running_load(node, *probes, seconds=3600, budget="2m", config="", more=()):
    """It begins once the GPUs are under load. By default the load is too long to end by itself within a test."""
    progress = node.folder / "progress.txt"
    command = [PROGRAM, "check", f"--load={seconds}s", f"--budget={budget}", "--format=json", *more,
               *flags(node, probes or ["cuda"], config)]
    with progress.open("w") as stream:
        process = subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=stream, text=True)
    try:
        running = RunningLoad(process, progress)
        running.wait_until_it_says("under load")
        yield running
    finally:
        process.terminate()
        process.wait(PATIENCE)
