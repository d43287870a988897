import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.node import Node  # noqa: E402
from harness.parts import PARTS  # noqa: E402


@pytest.fixture
def scratch():
    """An empty folder beside the real parts, so that they can be hard-linked into it."""
    PARTS.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=PARTS, prefix="scratch-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def node(scratch):
    return Node(scratch)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI has every part, so a skip there is a fault."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped in CI: {report.longrepr}"
