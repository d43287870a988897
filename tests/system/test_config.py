"""The config file: what people save is read as meant, and a mistake is named with its place."""
import pytest

from harness.program import check, run
from harness.scripted import FAIL, PASS, Scripted, check_plugins, with_plugins

ECHO = [("echo", name) for name in ("expect.cuda", "expect.gpus", "expect.cupti", "mode", "paths")]
CONFIG = """\
# GPU nodes – Zürich
expect:
  cuda: 12.10
  gpus: 8
  cupti: [libcupti.so.12, libcupti.so.11.8]
probes:
  echo:
    mode: always
    paths:
      - /opt/two words
"""
MEANT = {"expect.cuda": "12.10", "expect.gpus": "8", "expect.cupti": "libcupti.so.12|libcupti.so.11.8",
         "mode": "always", "paths": "/opt/two words"}
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "no last line end": lambda text: text.rstrip().encode(),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "no-break spaces": lambda text: text.replace("  ", "\u00a0 ").encode(),
    "document marks": lambda text: f"---\n{text}...\n".encode(),
    "quotes and capitals": lambda text: text.replace("12.10", "'12.10'").replace("always", '"Always"').encode(),
}


def settings(report):
    return {finding["subject"]: finding["message"] for finding in report.findings}


@pytest.mark.parametrize("form", SAVED_AS)
def test_file_reads_the_same_however_it_was_saved(node, form):
    Scripted(node, "echo", *ECHO)
    saved = node.folder / "saved.yaml"
    saved.write_bytes(SAVED_AS[form](with_plugins(node, CONFIG)))
    done = run("check", "--root", node.root, "--config", saved, "--probe=echo", "-v")
    assert done.returncode == 0, done.stderr
    for name, value in MEANT.items():
        assert f"{name}: {value}\n" in done.stdout


@pytest.mark.parametrize("text", ["", "\n", "# nothing\n", "\ufeff", "---\n", "expect:\nprobes:\noverrides:\n"])
def test_empty_file_is_the_defaults(node, text):
    check(node, "kernel_log", config=text).is_clean()


def test_options_have_defaults_and_anchors_merge(node):
    plugins = [Scripted(node, name, ("echo", "mode"), ("echo", "window")) for name in ("one", "two")]
    report = check_plugins(node, *plugins, config="probes:\n  one: &shared {window: 1.5h}\n  two: {<<: *shared}")
    assert [finding["message"] for finding in report.findings] == ["idle", "5400"] * 2


def refusal(node, text):
    Scripted(node, "echo", PASS)
    node.config.write_text(text)
    done = run("check", "--root", node.root, "--config", node.config, "--probe=echo")
    assert (done.returncode, done.stdout) == (2, "")
    assert str(node.config) in done.stderr
    return done.stderr


@pytest.mark.parametrize("text, line, words", [
    ("expect:\n  gpus: 8\n  rdma_prots: 8", 4, "unknown key 'rdma_prots'; did you mean 'rdma_ports'?"),
    ("listne: 127.0.0.1:1", 2, "did you mean 'listen'?"),
    ("listen: gpu-017:19405", 2, "HOST:PORT with an IP address"),
    ("listen: 127.0.0.1:70000", 2, "not '127.0.0.1:70000'"),
    ("expect: {gpus: eight}", 2, "'gpus' takes a whole number"),
    ("expect: {gpus: -1}", 2, "'gpus' takes a whole number"),
    ("expect: {cuda: '12,4'}", 2, "a CUDA release such as 12.4"),
    ("expect: {driver: newest}", 2, "a driver version or range"),
    ("expect: {cupti: [cupti]}", 2, "sonames such as libcupti.so.12"),
    ("expect: {gpus: 65536}", 2, "from 0 to 65535"),
    ("expect: {rdma_rate_gbps: -1}", 2, "a number, 0 or more"),
    ("driver_root: run/driver", 2, "an absolute path"),
    ("driver_library_dirs: /a:/b", 2, "with no ':' in them"),
    ("expect: [gpus]", 2, "'key: value' entries, not a list"),
    ("probes:\n  ecko: {interval: 1m}", 3, "did you mean 'echo'?"),
    ("probes:\n  echo:\n    intervall: 1m", 4, "did you mean 'interval'?"),
    ("probes:\n  echo:\n    interval: soon", 4, "such as 30s, 5m or 1h30m"),
    ("probes:\n  echo:\n    window: a while", 4, "'window' takes a duration"),
    ("probes:\n  echo:\n    limit: 2,5", 4, "'limit' takes a number"),
    ("probes:\n  echo:\n    timeout: 0", 4, "from 10ms"),
    ("probes:\n  echo:\n    mode: allways", 4, "did you mean 'always'?"),
    ("probes:\n  echo:\n    required: maybe", 4, "true or false"),
    ("probes:\n  echo:\n    paths: [relative]", 4, "an absolute path"),
    ("probes:\n  site:\n    comand: [/bin/true]", 4, "did you mean 'command'?"),
    ("probes:\n  site:\n    command: /bin/echo hello", 4, "as in [/usr/local/bin/check, -q]"),
    ("probes:\n  site: {command: [/bin/true], plugin: /a.so}", 3, "not both"),
    ("overrides:\n  driver_hang: warn", 3, "did you mean 'driver_hung'?"),
    ("overrides:\n  driver_hung: warning", 3, "did you mean 'warn'?"),
    ("expect: {}\nexpect: {}", 3, "'expect' is given twice"),
    ("expect:\n\tgpus: 8", 3, "indented with a tab"),
    ("---\nexpect: {}", 3, "a second document"),
    ("expect: {gpus: 8", 2, "not valid YAML"),
    ('"\\e[31m": 1', 2, "unknown key '\ufffd[31m'"),
])
def test_mistake_is_named_with_its_line(node, text, line, words):
    said = refusal(node, with_plugins(node, text))
    assert f"{node.config}:{line}: " in said and words in said


def test_a_plugin_folder_must_exist(node):
    assert "a folder that exists" in refusal(node, "plugin_dir: /no/such/folder")


def test_every_run_gets_the_drivers_folders(node):
    plugin = Scripted(node, "echo", ("echo", "driver_root"), ("echo", "driver_library_dirs"))
    report = check_plugins(node, plugin, config="driver_root: /opt/driver\ndriver_library_dirs: [/a b, /c]")
    assert settings(report) == {"driver_root": "/opt/driver", "driver_library_dirs": "/a b:/c"}


def test_a_plugin_declares_an_expect_key_and_its_range(node):
    plugin = Scripted(node, "fpga", ("echo", "expect.fpgas"), expects="fpgas")
    assert settings(check_plugins(node, plugin, config="expect: {fpgas: 04}")) == {"expect.fpgas": "4"}
    assert ":2: 'fpgas' takes a whole number from 0 to 16" in refusal(node, with_plugins(node, "expect: {fpgas: 17}"))
    assert ":2: unknown key 'fpgaz'; did you mean 'fpgas'?" in refusal(node, with_plugins(node, "expect: {fpgaz: 1}"))


def test_expect_keys_outlast_a_disabled_or_replaced_probe(node):
    Scripted(node, "cupti", PASS)
    probes = "probes: {cuda: {enabled: no}, fpga: {plugin: /not/there.so, enabled: no}}\n"
    plugin = Scripted(node, "other", ("echo", "expect.cuda"), ("echo", "expect.cupti"))
    report = check_plugins(node, plugin, config=probes + "expect: {cuda: 12, cupti: libcupti.so.12, fpgas: 2}")
    assert settings(report) == {"expect.cuda": "12.0", "expect.cupti": "libcupti.so.12"}
    assert ":3: unknown key 'gpu_count'" in refusal(node, with_plugins(node, probes + "expect: {gpu_count: 8}"))


def test_variables_that_plugins_declare_reach_no_run(node):
    Scripted(node, "fpga", PASS, unsafe_variables="FPGA_PRELOAD*")
    names = ["FPGA_PRELOAD64", "CUDA_INJECTION64_PATH", "IBV_DRIVERS", "CUDA_HOME", "FPGA_MODE"]
    shown = " ".join(f"${name}" for name in names)
    config = with_plugins(node, f"probes: {{site: {{command: [/bin/sh, -c, 'echo {shown}']}}}}")
    check(node, "site", config=config, env={name: name for name in names}).one(probe="site", message="FPGA_MODE")


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 50}]\n" for n in range(1, 12))


@pytest.mark.parametrize("text, words", [
    ("#" * (1 << 20), "the limit is 256 KiB"),
    (ALIAS_BOMB, "more than 10000 values"),
    ("a: " + "[" * 100_000, "deep"),
    ("a: &a [*a]", "refers to the value that contains it"),
    ("probes:\n" + "".join(f"  p{n}: {{command: [/bin/true]}}\n" for n in range(201)), "more than 200 probes"),
], ids=["size", "aliases", "depth", "cycle", "probes"])
def test_file_past_a_limit_is_refused(node, text, words):
    assert words in refusal(node, text)


@pytest.mark.parametrize("path, words", [("absent.yaml", "No such file"), (".", "Is a directory")])
def test_unreadable_file_is_named(node, path, words):
    done = run("check", "--root", node.root, "--config", node.folder / path)
    assert done.returncode == 2 and words in done.stderr


def test_disabled_and_opt_in_probes_run_only_when_named(node):
    plugins = [Scripted(node, "off", PASS), Scripted(node, "shy", PASS, opt_in=1),
               Scripted(node, "invited", PASS, opt_in=1)]
    config = "probes: {off: {enabled: no}, invited: {}}"
    check_plugins(node, config=config)
    assert [len(plugin.runs()) for plugin in plugins] == [0, 0, 1]
    check_plugins(node, *plugins[:2], config=config)
    assert [len(plugin.runs()) for plugin in plugins] == [1, 1, 1]


@pytest.mark.parametrize("config", ["probes: {sick: {required: false}}", "overrides: {scripted_fault: warn}"])
def test_site_can_soften_a_failure(node, config):
    check_plugins(node, Scripted(node, "sick", FAIL), config=config).blames("scripted_fault", status="warn")


def test_plugin_named_in_the_config_takes_that_name(node):
    plugin = Scripted(node, "original", PASS)
    check(node, "vendor", config=f"probes: {{vendor: {{plugin: {plugin.file}}}}}").one(probe="vendor", status="pass")
