import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.mounts import mount_namespace  # noqa: E402
from harness.node import Node  # noqa: E402
from harness.parts import PARTS, need_root  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--renew", action="store_true", help="rewrite the expected files of tests/captures")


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


@pytest.fixture
def mounts(node):
    need_root()
    if not os.path.exists("/dev/fuse"):
        pytest.skip("needs /dev/fuse")
    with mount_namespace(node) as namespace:
        yield namespace


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI has every part, so a skip there is a fault."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped in CI: {report.longrepr}"
