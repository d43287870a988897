"""The TLS of a web config, tried with curl, openssl and Prometheus."""
import contextlib
import http.client
import json
import resource
import shutil
import socket
import ssl
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness.dashboard import prometheus
from harness.program import PATIENCE, eventually, metrics_in, report_of, run
from harness.scripted import PASS, Scripted, serve_plugins
from harness.web import Identity, bcrypt, curl, write_web_config

CLIENT_NAMES = "DNS:scraper.example,IP:10.0.0.7,IP:fd00::7,email:ops@example.org,URI:spiffe://example/scraper"


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pki")
    ca = Identity(folder, "ca")
    middle = Identity(folder, "middle", ca)
    return SimpleNamespace(
        ca=ca, middle=middle, server=Identity(folder, "server", ca), renewed=Identity(folder, "renewed", middle),
        rsa=Identity(folder, "rsa", ca, kind=["rsa:2048"]), client=Identity(folder, "client", ca, CLIENT_NAMES),
        other=Identity(folder, "other", middle), stranger=Identity(folder, "stranger", names=CLIENT_NAMES),
        only_server=Identity(folder, "only_server", ca, extension="extendedKeyUsage=serverAuth"))


def verified_clients(pki):
    return {"client_ca_file": str(pki.ca.cert), "client_auth_type": "RequireAndVerifyClientCert"}


@contextlib.contextmanager
def serve_tls(node, pki, settings=None, **sections):
    config = write_web_config(node, tls_server_config=pki.server.files | (settings or {}), **sections)
    readings = [("metric", "reading", n, "device", f"dev{n}") for n in range(2000)]
    with serve_plugins(node, Scripted(node, "well", PASS, *readings), config=config) as daemon:
        daemon.control("recheck")
        daemon.curl = lambda *flags: curl(f"https://{daemon.address}/metrics", "--cacert", pki.ca.cert, *flags)
        yield daemon


def client_context(pki, identity=None):
    context = ssl.create_default_context(cafile=pki.ca.cert)
    if identity:
        context.load_cert_chain(identity.cert, identity.key)
    return context


def https(daemon, pki, identity=None):
    return contextlib.closing(
        http.client.HTTPSConnection(daemon.address, timeout=PATIENCE, context=client_context(pki, identity)))


def body_of(connection, path):
    connection.request("GET", path)
    return connection.getresponse().read().decode()


def connect(daemon):
    return socket.create_connection(("127.0.0.1", daemon.port), timeout=PATIENCE)


def handshake(daemon, *flags):
    """What openssl says of the connection; empty if there was none."""
    done = subprocess.run(["openssl", "s_client", "-brief", "-connect", daemon.address, *flags], text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE)
    return done.stderr if "CONNECTION ESTABLISHED" in done.stderr else ""


def test_tls_keeps_the_routes_and_the_limits(node, pki):
    with serve_tls(node, pki) as daemon, https(daemon, pki) as connection:
        assert f"https://{daemon.address}/health" in daemon.log.read_text()
        assert metrics_in(body_of(connection, "/metrics"))['reading{device="dev1999"}'] == 1999
        assert body_of(connection, "/livez") == "ok\n"
        answers = [daemon.curl(*flags) for flags in (["-I"], ["-d", "x"], ["-H", "Name: " + "x" * 9000])]
        assert answers == [200, 405, 431]
        assert daemon.get("/livez") == (400, "this port takes only HTTPS\n")
        with client_context(pki).wrap_socket(connect(daemon), server_hostname="127.0.0.1",
                                             suppress_ragged_eofs=False) as client:
            client.sendall(b"GET /livez HTTP/1.1\r\n\r\nGET /livez HTTP/1.0\r\n\r\n")
            assert client.makefile("rb").read().count(b" 200 OK") == 2


@pytest.mark.parametrize("kind, codes", [
    ("NoClientCert", [200, 200, 200, 200]), ("RequestClientCert", [200, 200, 200, 200]),
    ("RequireAnyClientCert", [0, 200, 200, 200]), ("RequireClientCert", [0, 200, 200, 200]),
    ("VerifyClientCertIfGiven", [200, 0, 0, 200]), ("RequireAndVerifyClientCert", [0, 0, 0, 200])])
def test_each_client_auth_type(node, pki, kind, codes):
    settings = {"client_auth_type": kind} | ({"client_ca_file": str(pki.ca.cert)} if "Verify" in kind else {})
    with serve_tls(node, pki, settings) as daemon:
        for version in ("1.2", "1.3"):
            clients = ([], pki.stranger.flags, pki.only_server.flags, pki.client.flags)
            assert [daemon.curl("--tls-max", version, *flags) for flags in clients] == codes


@pytest.mark.parametrize("name, code", [
    ("scraper.example", 200), ("10.0.0.7", 200), ("fd00:0::7", 200), ("ops@example.org", 200),
    ("spiffe://example/scraper", 200), ("*.example", 0), ("scraper", 0), ("client", 0), ("10.0.0.70", 0)])
def test_allowed_names(node, pki, name, code):
    settings = {"client_auth_type": "VerifyClientCertIfGiven", "client_allowed_sans": ["nobody", name]}
    with serve_tls(node, pki, verified_clients(pki) | settings) as daemon:
        clients = (pki.client.flags, pki.server.flags, pki.stranger.flags, [])
        assert [daemon.curl(*flags) for flags in clients] == [code, 0, 0, 0]


def test_inline_pem_and_an_authority_that_is_no_root(node, pki):
    settings = {"cert_file": "", "cert": pki.server.cert.read_text(), "key": "the file wins",
                "client_ca": pki.middle.cert.read_text(), "client_auth_type": "RequireAndVerifyClientCert"}
    with serve_tls(node, pki, settings) as daemon:
        assert (daemon.curl(*pki.other.flags), daemon.curl(*pki.client.flags)) == (200, 0)


OLD = ["-cipher", "ALL:@SECLEVEL=0"]
AES, CHACHA = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256"
BOTH = ["-tls1_2", "-cipher", "ECDHE-RSA-AES128-GCM-SHA256:ECDHE-RSA-CHACHA20-POLY1305"]


@pytest.mark.parametrize("settings, taken, said, refused", [
    ({}, [], "TLSv1.3", ["-tls1_1", *OLD]),
    ({}, ["-tls1_2"], "TLSv1.2", ["-tls1_2", "-cipher", "AES128-GCM-SHA256:ECDHE-RSA-AES128-SHA"]),
    ({"min_version": "TLS13"}, [], "TLSv1.3", ["-tls1_2"]),
    ({"min_version": "TLS10", "max_version": "TLS12"}, ["-tls1", *OLD], "TLSv1\n", ["-tls1_3"]),
    ({"cipher_suites": [CHACHA, AES]}, BOTH, "CHACHA20", ["-tls1_2", "-cipher", "AES256"]),
    ({"cipher_suites": [CHACHA, AES], "prefer_server_cipher_suites": False}, BOTH, "AES128", ["-tls1_1", *OLD]),
    ({"cipher_suites": ["TLS_AES_128_GCM_SHA256"]}, [], "TLS_AES_128_GCM_SHA256", ["-tls1_2"]),
    ({"curve_preferences": ["CurveP384"]}, [], "secp384r1", ["-groups", "X25519:P-256"])])
def test_versions_ciphers_and_curves(node, pki, settings, taken, said, refused):
    with serve_tls(node, pki, pki.rsa.files | settings) as daemon:
        assert said in handshake(daemon, *taken)
        assert handshake(daemon, *refused) == ""


def test_certificates_rotate_and_a_broken_pair_changes_nothing(node, pki):
    cert, key = shutil.copy(pki.server.cert, node.folder / "a.crt"), shutil.copy(pki.server.key, node.folder / "a.key")
    chain = pki.renewed.cert.read_text() + pki.middle.cert.read_text()

    def served():
        with https(daemon, pki) as connection:
            is_current = metrics_in(body_of(connection, "/metrics"))["config_reload_ok"]
            return connection.sock and connection.sock.getpeercert()["subject"][0][0][1], is_current

    with serve_tls(node, pki, {"cert_file": "a.crt", "key_file": "a.key"}) as daemon:
        for content, complaint in ((chain[:-200], "is not a whole PEM certificate"), (chain, "is not the key of")):
            cert.write_text(content)
            eventually(lambda: complaint in daemon.log.read_text())
            assert served()[0] == "server"
        eventually(lambda: served() == ("server", 0), rest=0.2)
        shutil.copy(pki.renewed.key, key)
        eventually(lambda: served() == ("renewed", 1), rest=0.2)
    assert daemon.log.read_text().count("the web config was rejected") == 2


def test_an_open_connection_does_not_outlast_its_right(node, pki):
    with serve_tls(node, pki, verified_clients(pki)) as daemon, https(daemon, pki, pki.client) as connection:
        assert body_of(connection, "/livez") == "ok\n"
        write_web_config(node, tls_server_config=pki.server.files)
        eventually(lambda: "client certificate needs a restart" in daemon.log.read_text())
        assert daemon.curl() == 0
        write_web_config(node,
                         tls_server_config=pki.server.files | verified_clients(pki) | {"client_allowed_sans": "x"})
        eventually(lambda: "is in use" in daemon.log.read_text())
        with pytest.raises(OSError):
            for _ in range(2):
                body_of(connection, "/livez")


def client_hello(pki):
    sent = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        client_context(pki).wrap_bio(ssl.MemoryBIO(), sent, server_hostname="127.0.0.1").do_handshake()
    return sent.read()


def test_readiness_answers_beside_3000_stalled_handshakes(node, pki):
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(8192, hard_limit), hard_limit))
    hello = client_hello(pki)
    openings = [b"", hello[:100], hello]
    with serve_tls(node, pki) as daemon, contextlib.ExitStack() as clients:
        def descriptors():
            return len(list(Path(f"/proc/{daemon.process.pid}/fd").iterdir()))

        for count in range(3000):
            clients.enter_context(connect(daemon)).send(openings[count % 3])
            if count % 300 == 299:
                with https(daemon, pki) as connection:
                    assert body_of(connection, "/readyz").startswith("pass")
        assert descriptors() < 600
        with connect(daemon) as trickling, pytest.raises(OSError):
            trickling.send(b"\x16\x03\x01\x3f\xff")  # a record of 16 KiB
            eventually(lambda: not trickling.send(b"x"))
        eventually(lambda: descriptors() < 50)


def test_prometheus_scrapes_with_a_certificate_and_a_password(node, pki):
    with serve_tls(node, pki, verified_clients(pki), basic_auth_users={"prometheus": bcrypt("secret")}) as daemon:
        job = {"scheme": "https", "tls_config": {"ca_file": str(pki.ca.cert)} | pki.client.files,
               "basic_auth": {"username": "prometheus", "password": "secret"},
               "static_configs": [{"targets": [daemon.address]}]}
        with prometheus(node.folder, job, interval="2s") as server:
            assert eventually(lambda: server.query("count(accelvitals_reading)"))[0][1] == 2000


def test_fleet_and_status_ask_over_tls(node, pki):
    (node.folder / "password").write_text("se:cret\n")
    trust, identity = ["--ca-file", pki.ca.cert], ["--cert-file", pki.client.cert, "--key-file", pki.client.key]
    user = ["--password-file", node.folder / "password", "--user", "ops"]
    with serve_tls(node, pki, verified_clients(pki), basic_auth_users={"ops": bcrypt("se:cret")}) as daemon:
        def problems(*flags, host=daemon.address, **options):
            done = run("fleet", host, "--timeout=2m", "--format=json", *flags, **options)
            return " ".join(each["problem"] for each in json.loads(done.stdout)["unreachable"])

        assert problems(*trust, *identity, *user) == ""
        assert problems(*trust, *identity, "--user=ops", env={"ACCELVITALS_PASSWORD": "se:cret"}) == ""
        assert "HTTP 401" in problems(*trust, *identity, "--user=ops", env={"ACCELVITALS_PASSWORD": "guess"})
        assert "certificate required" in problems(*trust, *user)
        assert "another CA" in problems("--ca-file", pki.stranger.cert, *identity, *user)
        assert "another CA" in problems("--tls")
        assert "only HTTPS" in problems() and "only HTTPS" in problems(*trust, host=f"http://{daemon.address}")
        report_of("status", "--listen", daemon.address, *trust, *identity, *user).one(probe="well", status="pass")
        assert "HTTP 401" in report_of("status", "--listen", daemon.address, *trust, *identity).cause["message"]


@pytest.mark.parametrize("flags, words", [
    (["--user", "ops"], "needs a password"), (["--user", "ops:secret"], "without a password"),
    (["--ca-file", "/missing"], "cannot read /missing"), (["--password-file", "/missing"], "requires --user")])
def test_mistakes_in_a_clients_flags(flags, words):
    done = run("fleet", "--hosts-file=/dev/null", *flags)
    assert done.returncode == 2 and words in done.stderr and "secret" not in done.stderr
