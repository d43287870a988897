"""Each of the dashboard's queries, on a Prometheus that holds 10,000 nodes, beside a plain count of those nodes.

Every node has a real daemon's series of the families that the fleet's panels read; one has all of them.
"""
import http.server
import re
import statistics
import threading
import time

from benchmarks._bench import Budgets, full_node
from harness.dashboard import PANELS, expression_of, prometheus
from harness.nvidia import add_kernel, add_toolkit
from harness.program import eventually, serve

NODES = 10_000
SICK_EVERY = 10


def series_of(daemon):
    daemon.control("recheck")
    return [line for line in daemon.get("/metrics")[1].splitlines() if not line.startswith("#")]


def fleet_page(healthy, sick):
    queries = [target["expr"] for panel in PANELS for target in panel["targets"] if "$node" not in target["expr"]]
    families = tuple(set(re.findall(r"accelvitals_\w+", " ".join(queries))))
    kinds = [[line for line in lines if line.startswith(families)] for lines in (healthy, sick)]
    page = []
    for index in range(NODES):
        for line in kinds[index % SICK_EVERY == 0] if index else sick:
            name, labels, value = re.fullmatch(r"(\w+)(?:{(.*)})? (\S+)", line).groups("")
            page.append(f'{name}{{instance="node-{index}",{labels}}} {value}\n')
    return "".join(page).encode()


def publish(page):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + page)

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"127.0.0.1:{server.server_port}"


def timed(server, expression):
    """(median seconds, rows)"""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        rows = len(server.query(expression))
        times.append(time.perf_counter() - start)
    return statistics.median(times), rows


def main():
    with full_node() as node:
        add_toolkit(node, "12.2")
        with serve(node, config="probes: {rdma: {enabled: false}}") as daemon:
            healthy = series_of(daemon)
            add_kernel(node, None, kernel="6.8.0-51-generic")
            page = fleet_page(healthy, series_of(daemon))
        job = {"honor_labels": True, "static_configs": [{"targets": [publish(page)]}]}
        with prometheus(node.folder, job, interval="15s") as server:
            eventually(lambda: time.sleep(1) or server.query(f"sum(status:accelvitals_nodes:count) == {NODES}"), 180)
            floor = timed(server, "count(accelvitals_node_status)")[0]
            results = [(*timed(server, expression_of(target, node="node-0")), panel["title"])
                       for panel in PANELS for target in panel["targets"]]

    print(f"{page.count(10)} series; counting the nodes takes {floor * 1000:.0f} ms")
    slowest, total, rows = max(results), sum(each[0] for each in results), max(each[1] for each in results)
    budgets = Budgets()
    budgets.show("slowest query", f"{slowest[0] * 1000:.0f} ms ({slowest[2]})", "under 1 s", slowest[0] < 1)
    budgets.show(f"all {len(results)} queries", f"{total * 1000:.0f} ms", "under 3 s", total < 3)
    budgets.show("longest answer", f"{rows} rows", "200 at most", rows <= 200)
    budgets.exit()


if __name__ == "__main__":
    main()
