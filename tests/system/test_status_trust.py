"""Whom `status` believes on its own node."""
import sys

from harness.parts import need_root
from harness.program import eventually, report_of, serve
from harness.servers import free_port, is_listening, running

# It binds as another user, and then serves a true report of a fit node.
STRANGER = """
import http.server, os, sys, encodings.idna
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(sys.argv[2].encode())
os.setuid(12345)
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Page).serve_forever()
"""


def site(node, code):
    return f"probes: {{site: {{command: {node.script(f'exit {code}')}}}}}"


def status(node, port, state):
    config = node.folder / "client.yaml"
    config.write_text(f"{{listen: '127.0.0.1:{port}', state_dir: {state}}}")
    return report_of("status", "--config", config)


def test_another_user_who_holds_the_port_is_not_believed(node):
    need_root()
    with serve(node, "site", config=site(node, 0)) as daemon:
        fit = daemon.wait_until_ready().get("/health")[1]
    port = free_port()
    with running(sys.executable, "-c", STRANGER, str(port), fit):
        eventually(lambda: is_listening(port))
        assert report_of("status", "--listen", f"127.0.0.1:{port}").status == "pass"
        status(node, port, node.state).blames("daemon_unreachable", "user 12345 holds that port", status="unknown")
        with serve(node, "site", config=site(node, 2)) as daemon:
            daemon.control("recheck")
            assert status(node, port, node.state).status == "fail"


def test_a_daemon_with_another_state_folder_is_found_by_its_port(node):
    with serve(node, "site", config=site(node, 0)) as daemon:
        elsewhere = node.folder / "elsewhere"
        assert status(node, daemon.wait_until_ready().port, elsewhere).status == "pass"
        report_of("status", "--state-dir", elsewhere).blames("daemon_unreachable", "control.sock", status="unknown")
        assert "command: page" not in daemon.log.read_text()
