"""Each stored capture gives the report in expected/. CONTRIBUTING.md says how to add one."""
import re
from pathlib import Path

import pytest

from harness.program import report_of, run

HERE = Path(__file__).parent
DEMO = HERE.parent.parent / "demo"
CAPTURES = sorted([*HERE.glob("*.capture"), *DEMO.glob("*.capture")])


@pytest.fixture
def expect(pytestconfig):
    def compare(name, text):
        file = HERE / "expected" / name
        if pytestconfig.getoption("renew"):
            file.write_text(text)
        assert text == file.read_text(), "if the change is right, run scripts/test-captures --renew"
    return compare


def lines_of(finding):
    words = [finding[field] for field in ("status", "probe", "check", "device", "subject", "reason") if finding[field]]
    yield " ".join(words) + f": {finding['message']}"
    if finding["caused_by"]:
        yield f"    caused by {finding['caused_by']}"
    if finding["fix"]:
        yield f"    {finding['action']}: {finding['fix']}"


@pytest.mark.parametrize("file", CAPTURES, ids=lambda file: file.stem)
def test_report(file, expect):
    report = report_of("replay", file)
    lines = [line for finding in report.document["findings"] + report.findings for line in lines_of(finding)]
    expect(f"{file.stem}.txt", "\n".join([f"{report.status}: {report.document['summary']}", *lines, ""]))


def test_metrics(expect):
    metrics = run("replay", HERE / "three-faults.capture", "--format", "prometheus").stdout
    expect("three-faults.metrics", re.sub(r'(build_info\{version=)"[^"]*"', r'\1"VERSION"', metrics))


def test_each_expected_file_has_its_capture():
    assert {file.stem for file in (HERE / "expected").iterdir()} == {file.stem for file in CAPTURES}
