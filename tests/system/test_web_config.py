"""A web config's users, headers and rate limit, its mistakes, and the port of local_listen."""
import base64
import contextlib
import json
import os
import re
import select
import socket
from pathlib import Path

import pytest

from harness.program import PATIENCE, capture, eventually, run, unpacked
from harness.scripted import PASS, Scripted, serve_plugins
from harness.web import Identity, bcrypt, curl, write_web_config


def serve_web(node, config="", **sections):
    return serve_plugins(node, Scripted(node, "well", PASS), config=write_web_config(node, **sections) + config)


def basic(credentials):
    return "Basic " + base64.b64encode(credentials.encode()).decode()


def code_for(daemon, authorization):
    return daemon.request("/livez", headers={"Authorization": authorization}).status


def test_users(node):
    users = {"ann": bcrypt("a:ü"), "bob": bcrypt("b", version="2a"), "cy": bcrypt("c", cost=5, version="2b")}
    with serve_web(node, basic_auth_users=users) as daemon:
        assert curl(f"http://{daemon.address}/metrics", "--user", "ann:a:ü") == 200
        right = [basic("bob:b"), basic("cy:c"), basic("bob:b").replace("Basic", "basic")]
        wrong = [basic("bob:c"), basic("nobody:c"), basic("bob:b\0x"), basic("bob"), basic("bob:"), basic(":"),
                 basic("bob:" + "b" * 4000), basic("bob:b") + "!", "Basic", "Basic A", "Basic ====", "Bearer x"]
        for _ in ("checked", "remembered"):
            assert [code_for(daemon, each) for each in right + wrong] == [200] * len(right) + [401] * len(wrong)
        for path in ("/", "/livez", "/readyz", "/health", "/metrics", "/history", "/other"):
            reply = daemon.request(path)
            assert reply.status == 401 and reply.headers["WWW-Authenticate"].startswith("Basic")
        assert "libssl" not in Path(f"/proc/{daemon.process.pid}/maps").read_text()


def test_users_change_without_a_restart_but_never_to_none(node):
    with serve_web(node, basic_auth_users={"ann": bcrypt("old"), "bob": bcrypt("b")}) as daemon:
        assert code_for(daemon, basic("ann:old")) == code_for(daemon, basic("bob:b")) == 200
        (node.folder / "web.yaml").write_text("")
        eventually(lambda: "removing the last user needs a restart" in daemon.log.read_text())
        assert daemon.get("/livez")[0] == 401
        write_web_config(node, basic_auth_users={"ann": bcrypt("new"), "cy": bcrypt("b")})
        eventually(lambda: code_for(daemon, basic("ann:new")) == 200)
        assert code_for(daemon, basic("ann:old")) == code_for(daemon, basic("bob:b")) == 401


def test_guesses_wait_in_a_short_queue_and_hold_up_no_known_client(node):
    # Unknown users are checked against the costliest hash, so each of these guesses takes most of a second.
    users = {"ann": bcrypt("a"), "slow": "$2y$13$" + bcrypt("s")[7:]}
    with serve_web(node, basic_auth_users=users) as daemon, contextlib.ExitStack() as stack:
        assert code_for(daemon, basic("ann:a")) == 200
        guessers = [stack.enter_context(socket.create_connection(("127.0.0.1", daemon.port), PATIENCE))
                    for _ in range(200)]
        for number, guesser in enumerate(guessers):
            guesser.send(f"GET / HTTP/1.1\r\nAuthorization: {basic(f'nobody:{number}')}\r\n\r\n".encode())
        assert code_for(daemon, basic("ann:a")) == 200
        codes = [guesser.recv(12)[9:] for guesser in select.select(guessers, [], [], 0)[0]]
        assert b"429" in codes and set(codes) <= {b"401", b"429"} and len(codes) < len(guessers)


def test_headers_and_the_rate_limit(node):
    headers = {"Strict-Transport-Security": "max-age=60", "X-Frame-Options": "deny", "X-XSS-Protection": "0",
               "X-Content-Type-Options": "nosniff", "Content-Security-Policy": "default-src 'self'"}
    with serve_web(node, http_server_config={"http2": False, "headers": headers},
                   rate_limit={"interval": "1h", "burst": 3}) as daemon:
        replies = [daemon.request("/livez") for _ in range(5)]
        assert [reply.status for reply in replies] == [200, 200, 200, 429, 429]
        assert {name: ",".join(replies[0].headers.get_all(name)) for name in headers} == headers
        write_web_config(node, rate_limit={"interval": "200ms", "burst": 1})
        for _ in range(3):
            eventually(lambda: daemon.get("/livez")[0] == 200)


def test_the_local_port_has_only_the_two_probes_and_no_gate(node):
    with serve_web(node, "local_listen: 127.0.0.1:0", tls_server_config=Identity(node.folder, "server").files,
                   basic_auth_users={"ann": bcrypt("a")}, rate_limit={"interval": "1h", "burst": 1}) as daemon:
        daemon.control("recheck")
        local = re.search(r"(http://\S+)/readyz", daemon.log.read_text())[1]
        codes = {"/livez": 200, "/readyz": 200, "/readyz?probe=well": 200, "/health": 404, "/metrics": 404, "/": 404,
                 "/history": 404, "/readyz/../health": 404, "/%68ealth": 404}
        assert {path: curl(local + path, "--path-as-is") for path in codes} == codes


def test_the_flag_wins_over_the_config(node):
    write_web_config(node, basic_auth_users={"ann": bcrypt("a")})
    with serve_plugins(node, Scripted(node, "well", PASS), config="web_config: /missing",
                       more=[f"--web.config.file={node.folder}/web.yaml"]) as daemon:
        assert daemon.get("/livez")[0] == 401


def test_a_capture_holds_nothing_of_the_web_config(node):
    config = write_web_config(node, basic_auth_users={"ann": bcrypt("a")})
    file = capture(node, "kernel_log", config=config, env={"ACCELVITALS_PASSWORD": "hunter2"})
    assert not re.search(r"web\.yaml|\$2y\$|hunter2", json.dumps(unpacked(file)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("web")
    Identity(made, "a"), Identity(made, "b")
    os.mkfifo(made / "pipe")
    return made


def tls(more):
    return "tls_server_config: {cert_file: a.crt, key_file: a.key, " + more + "}"


HASH = bcrypt("a")


@pytest.mark.parametrize("content, words", [
    ("\ntls_config: {}", "web.yaml:2: unknown key 'tls_config'"), (tls("ocsp: true"), "unknown key 'ocsp'"),
    ("http_server_config: {http2: true}", "'http2: true' is not supported"),
    ("http_server_config: {headers: {Server: x}}", "unknown key 'Server'"),
    ("http_server_config: {headers: {X-Frame-Options: all}}", "unknown value 'all'"),
    ('http_server_config: {headers: {X-XSS-Protection: "0\\r\\nName: x"}}', "one line"),
    ("rate_limit: {interval: 1s}", "needs both"), ("rate_limit: {interval: 5, burst: 1}", "such as 100ms"),
    ("rate_limit: {per: 1s}", "unknown key 'per'"),
    ("basic_auth_users: {ann: hunter2}", "not a bcrypt hash"), ("basic_auth_users: ann:hunter2", "'user: hash'"),
    (f"basic_auth_users: {{ann:{HASH}}}", "cannot hold a ':'"), (f"{{ann:{HASH}}}", "unknown key"),
    (f"basic_auth_users: {{ann: $2y$31${HASH[7:]}}}", "cost above 16"),
    ("tls_server_config: {cert_file: a.crt}", "needs key_file"), ("tls_server_config: {key_file: }", "needs cert_file"),
    ("tls_server_config: {cert_file: a.crt, key_file: b.key}", "b.key is not the key of cert_file"),
    ("tls_server_config: {cert_file: a.key, key_file: a.key}", "a.key is not a whole PEM certificate"),
    ("tls_server_config: {cert_file: a.crt, key: hunter2}", "key is not a whole PEM key"),
    ("tls_server_config: {cert_file: a.crt, key_file: KEY}", "takes a path"), ("KEY", "the file takes"),
    ("tls_server_config: {cert_file: missing, key_file: a.key}", "missing: No such file"),
    ("tls_server_config: {cert_file: pipe, key_file: a.key}", "not a regular file"),
    (tls("client_ca_file: b.crt"), "needs a client_auth_type"), (tls("client_allowed_sans: [x]"), "client_auth_type"),
    (tls("client_auth_type: RequireAndVerifyClientCert"), "needs client_ca_file"),
    (tls("client_auth_type: Require"), "unknown value 'Require'"), (tls("client_allowed_sans: []"), "allows nobody"),
    (tls("min_version: TLS13, max_version: TLS12"), "allows no version"), (tls("min_version: SSL3"), "'SSL3'"),
    (tls("cipher_suites: [TLS_RSA_WITH_RC4_128_SHA]"), "RC4"), (tls("curve_preferences: [X448]"), "'X448'")],
    ids=lambda value: value[-30:])
def test_a_mistake_is_named_and_no_secret_is_quoted(folder, content, words):
    key = (folder / "a.key").read_text()
    (folder / "web.yaml").write_text(content.replace("KEY", json.dumps(key)))
    (folder / "config.yaml").write_text(f"web_config: {folder}/web.yaml")
    done = run("serve", "--listen=127.0.0.1:0", "--probe=kernel_log", "--root", folder, "--state-dir", folder / "state",
               "--config", folder / "config.yaml")
    assert done.returncode == 2 and words in done.stderr, done.stderr
    assert not [secret for secret in ("hunter2", HASH[7:20], key.splitlines()[1][:20]) if secret in done.stderr]
