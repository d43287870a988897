"""The Grafana dashboard's queries, and a real Prometheus to put them to."""
import contextlib
import http.client
import json
import urllib.parse

from harness.parts import REPOSITORY, part
from harness.program import PATIENCE, eventually
from harness.servers import free_port, is_listening, running

DASHBOARD = json.loads((REPOSITORY / "deploy/grafana/accelvitals.json").read_text())
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]


def expression_of(target, **variables):
    """The query as Grafana would send it."""
    defaults = {each["name"]: each["query"] for each in DASHBOARD["templating"]["list"]}
    expression = target["expr"]
    for name, value in (defaults | {"__rate_interval": "1m"} | variables).items():
        expression = expression.replace(f"${name}", value)
    return expression


class Prometheus:
    def __init__(self, port):
        self.port = port

    def get(self, path):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def query(self, expression):
        """[(labels, value)], now."""
        status, body = self.get("/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
        assert status == 200, body
        return [(each["metric"], float(each["value"][1])) for each in json.loads(body)["data"]["result"]]


@contextlib.contextmanager
def prometheus(folder, job, interval="1s", rules=REPOSITORY / "deploy/prometheus/rules.yaml"):
    """Debian's Prometheus with the shipped rules. `job` holds the settings of its one scrape job."""
    port = free_port()
    (folder / "prometheus.yaml").write_text(json.dumps({
        "global": {"scrape_interval": interval, "scrape_timeout": interval, "evaluation_interval": interval},
        "rule_files": [str(rules)], "scrape_configs": [{"job_name": "accelvitals", **job}]}))
    with running(part("prometheus") / "usr/bin/prometheus", f"--config.file={folder}/prometheus.yaml",
                 f"--storage.tsdb.path={folder}/samples", f"--web.listen-address=127.0.0.1:{port}"):
        server = Prometheus(port)
        eventually(lambda: is_listening(port) and server.get("/-/ready")[0] == 200)
        yield server
