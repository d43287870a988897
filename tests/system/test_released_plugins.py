"""Plugins that were built with the oldest supported SDK, in tests/compatibility, work with today's program."""
import shutil
import time

import pytest

from harness.parts import REPOSITORY
from harness.program import check, flags, measure, run, serve
from harness.scripted import Scripted, finding, with_plugins
from harness.servers import output_of

SDK = REPOSITORY / "tests/compatibility/plugin-abi-1"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Linked as that release's accelvitals_add_probe does it."""
    folder = tmp_path_factory.mktemp("abi-1")
    for name in ("scratch", "tally"):
        output_of("g++", "-std=c++20", "-shared", "-fPIC", f"-I{SDK}", SDK / f"{name}.cpp", "-o", folder / f"{name}.so",
                  "-static-libgcc", "-static-libstdc++", f"-Wl,-z,defs,--version-script={SDK}/exports.map")
    return folder


@pytest.fixture
def node(node, built):
    shutil.copytree(built, node.folder / "plugins")
    node.write("scratch/file", "")
    return node


def scratch_with(node, options):
    return with_plugins(node, f"probes: {{scratch: {{{options}}}}}")


def explain(node, code):
    node.config.write_text(with_plugins(node))
    return run("explain", code, "--config", node.config).stdout


def test_the_example_passes_fails_and_measures(node):
    roomy = scratch_with(node, "free_gib: 0.001")
    check(node, "scratch", config=roomy).is_clean().one(check="space", subject="/scratch", message="/scratch has room.")
    assert measure(node, "scratch", config=roomy)["scratch_free_bytes"] > 2**20
    check(node, "scratch", config=scratch_with(node, "free_gib: 99999999")).blames(
        "scratch_full", action="fix_software", fix="Delete what ended jobs left.")
    check(node, "scratch", config=scratch_with(node, "folder: /gone")).blames("scratch_missing", subject="/gone")


@pytest.mark.parametrize("options, words", [("free_gib: much", "number"), ("foldr: /x", "did you mean 'folder'?")])
def test_the_examples_options_are_checked(node, options, words):
    done = run("check", *flags(node, ["scratch"], scratch_with(node, options)))
    assert done.returncode == 2 and words in done.stderr


def test_every_reason_and_vendor_code_is_explained(node):
    for code, words in [("scratch_missing", ["fail", "fix_software", "The scratch folder cannot be reached."]),
                        ("scratch_full", ["fail", "fix_software", "The scratch disk has less room than a job needs."]),
                        ("tally_wrong", ["fail", "reset_gpu", "The unit miscounts."]),
                        ("tally_busy", ["skip", "The unit is in use."]), ("7007", ["A lost bead."])]:
        said = explain(node, code)
        assert all(word in said for word in words), said


def test_parts_settings_and_a_second_try(node):
    config = with_plugins(node, "expect: {gpus: 8}\nprobes: {tally: {window: 1h30m}}")
    once = node.write("unit0.wrong-once", "")
    report = check(node, "tally", config=config).is_clean()
    assert not once.exists()
    assert [each["device"] for each in report.find(check="unit", status="pass")] == ["unit0", "unit1"]
    report.one(subject="expect.gpus", message="[8]")
    report.one("[5400", subject="window")
    node.write("unit1.wrong", "")
    check(node, "tally", config=config).blames("tally_wrong", device="unit1", action="reset_gpu", evidence={"sum": "5"})


def test_state_lasts_across_runs_and_restarts(node):
    marks = []
    for _ in range(2):
        with serve(node, "tally", config=with_plugins(node)) as daemon:
            for _ in range(2):
                daemon.control("recheck")
                marks.append(len(daemon.report().one(check="runs")["message"]))
            assert daemon.metrics()['tally_runs_total{of="main"}'] == marks[-1]
            assert "# TYPE accelvitals_tally_runs_total counter" in daemon.get("/metrics")[1]
    assert marks == sorted(set(marks))


def test_a_deferral_holds_a_failure_until_a_pass_or_a_clear(node):
    with serve(node, "tally", config=with_plugins(node)) as daemon:
        def look(*files):
            node.remove("unit0.*")
            for name in files:
                node.write(f"unit0.{name}", "")
            daemon.control("recheck")
            return daemon.report()

        look("wrong").blames("tally_wrong", device="unit0")
        look("busy").blames("tally_wrong", "It is in use.", device="unit0")
        look().is_clean()
        look("wrong")
        look("busy")
        daemon.control("clear", "unit0")
        report = daemon.report().is_clean()
        report.one(device="unit0", reason="tally_busy")
        assert not report.find(subject="clear")


def test_a_followed_pass_comes_with_its_time(node):
    Scripted(node, "witness", finding(device="unit0"))
    before = time.monotonic_ns() // 10**6
    with serve(node, "tally", "witness", config=with_plugins(node)) as daemon:
        daemon.wait_until_ready().control("recheck", "--probe=tally")
        device, began = daemon.report().one(subject="witness.main")["message"].split()
    assert device == "unit0" and before <= int(began) <= time.monotonic_ns() // 10**6
