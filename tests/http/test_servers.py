"""Real servers, at launch and attached. The test is their client, and counts what it asks for."""

import collections
from types import SimpleNamespace

import pytest

from support import machine
from support.web import Web

SOURCES = "cpu,lock,io,http"
TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"
TIMED = {"cpu": "cpu_ns", "later": "cpu_ns", "lock": "lock_ns", "io": "io_ns", "queue": "queue_ns"}
ROUNDS = 6
PIPED = [("slow", 200), ("missing", 404), ("moved", 302)] * 3 + [("last", 200)]
SERVLETS = ("tomcat9", "tomcat10", "jetty")
NAMES = {"tomcat9": "Tomcat", "tomcat10": "Tomcat", "jetty": "Jetty", "netty": "Netty",
         "offloaded": "Netty", "jdk": "HttpServer"}

# Each server both ways, and each JDK. The distribution's Netty and Tomcat 10 need JDK 11.
RUNS = [(8, "attach", "tomcat9"), (11, "launch", "jetty offloaded"),
        (17, "attach", "tomcat10 jdk"), (21, "launch", "tomcat9 jdk"),
        (25, "attach", "jetty netty")]
ALL_RUNS = [pytest.param((version, way, servers), marks=pytest.mark.soak)
            for version in (8, 11, 17, 21, 25) for way in ("launch", "attach")
            for servers in ("tomcat9 jetty jdk", "tomcat10 netty offloaded")[:1 + (version > 8)]]


def script(server):
    """What is asked for, the endpoint that it makes, its status, and whether it fails."""
    steps = [("GET", f"/users/{n}/cart?card=secret{n}", "/users/{id}/cart", 200, False)
             for n in range(50)]
    steps += [("POST", "/orders;jsessionid=secret", "/orders", 200, False),
              ("GET", "/caf%C3%A9/menu", "/{id}/menu", 200, False),
              ("GET", "/missing", "/missing", 404, False),
              ("GET", "/busy", "/busy", 503, True),
              ("GET", "/throw", "/throw", 500 if server in SERVLETS else None, True)]
    if server in SERVLETS:
        steps += [("GET", f"/{path}", f"/{path}", status, fails) for path, status, fails in (
            ("forbidden", 403, False), ("forward", 200, False), ("at-once", 200, False),
            ("dispatch", 503, True), ("half", 200, True),
            ("handed-on", 200, False))]
    if server == "tomcat10":  # The compiler of JSP needs JDK 11.
        steps += [("GET", path, path, 200, False) for path in ("/page.jsp", "/include")]
    return steps * 2 + [("GET", "/timeout", "/timeout", 500, True)] * (server in SERVLETS)


def play(web, server):
    return [web.ask(server, path, method, headers={"Authorization": "secret"})
            for method, path, *_ in script(server)]


def pipelined(server):
    return "".join(
        f"POST /{server}/piped/{scene} HTTP/1.1\r\nHost: h\r\nContent-Length: 0\r\n"
        f"Connection: {'close' if scene == 'last' else 'keep-alive'}\r\n\r\n"
        for scene, _ in PIPED).encode()


def hang_up(web, server):
    with web.connect(server) as connection:
        connection.sendall(f"GET /{server}/endless HTTP/1.1\r\nHost: h\r\n\r\n".encode())
        assert connection.recv(1)


def warm_up(web, server):
    for scene in TIMED:
        web.ask(server, f"/warm/{scene}")


@pytest.fixture(scope="module", params=RUNS + ALL_RUNS,
                ids=lambda run: "jdk{}-{}-{}".format(*run).replace(" ", "+"))
def run(request, ijen, workloads, tmp_path_factory):
    version, way, servers = request.param
    servers = servers.split()
    folder = tmp_path_factory.mktemp("servers")
    file = folder / "run.jfr"
    agent = ijen.agent_option(f"start,{SOURCES},interval=1ms")
    with Web(machine.require_jdk(version), servers, folder, [agent] * (way == "launch")) as web:
        for server in servers:
            warm_up(web, server)
        if way == "attach":
            ijen("start", "-e", SOURCES, "-i", "1ms", web.pid)
        replies = {server: play(web, server) for server in servers}
        for server in servers:
            web.ask(server, "/traced",
                    headers={"TraceParent": f"00-{TRACE_ID}-00f067aa0ba902b7-01"})
            for scene in ["named"] + list(TIMED) * ROUNDS:
                web.ask(server, f"/{scene}")
            web.send_raw(server, pipelined(server))
            if server in SERVLETS:
                hang_up(web, server)
        web.stop(ijen, file)
        yield SimpleNamespace(
            servers=servers, file=file, replies=replies, truth=web.truth(),
            unwatched={server: play(web, server) for server in servers},
            endpoints={row["endpoint"]: row for row in ijen.view("endpoints", file)},
            requests=ijen.view("requests", file))


def test_each_request_counts_once_with_its_status(run):
    expected = collections.Counter()
    for server in run.servers:
        expected.update((f"{method} /{server}{endpoint}", status, fails)
                        for method, _, endpoint, status, fails in script(server))
        expected.update((f"GET /{server}/{scene}", 200, False)
                        for scene in ["traced", "named"] + list(TIMED) * ROUNDS)
        expected.update((f"POST /{server}/piped/{scene}", status, False)
                        for scene, status in PIPED)
        expected.update([(f"GET /{server}/endless", 200, True)] * (server in SERVLETS))
    assert expected == collections.Counter(
        (row["endpoint"], row["status"], row["outcome"] != "ok")
        for row in run.requests if "/warm/" not in row["endpoint"])
    assert {endpoint: (count, count * fails, 0)
            for (endpoint, _, fails), count in expected.items()} == {
        endpoint: (row["requests"], row["errors"], row["running"])
        for endpoint, row in run.endpoints.items() if "/warm/" not in endpoint}


def test_times_are_those_that_the_server_measured(ijen, run):
    for server in run.servers:
        # Writing the reply wakes the client, which may then take the processor.
        reply_ns = sum(row["time_ns"]
                       for row in ijen.view("io", run.file, "--endpoint", f"GET /{server}/io")
                       if "(to :" in row["target"])
        for scene, column in TIMED.items():
            row = run.endpoints[f"GET /{server}/{scene}"]
            truth = run.truth[f"/{server}/{scene}"]
            assert row[column] >= 0.9 * truth, row
            # The scene cannot time the tasks that take its request to it, and its reply back.
            most = 1.1 * truth + reply_ns * (scene == "io")
            assert row[column] <= most or (server, scene) == ("offloaded", "queue"), row
            assert row["total_ns"] >= truth or scene == "queue", row  # Its tasks wait together.
        assert run.endpoints[f"GET /{server}/traced"]["lock_ns"] < 10e6


def test_replies_are_as_without_the_profiler(run):
    assert run.replies == run.unwatched
    for server in run.servers:
        assert [status for status, _ in run.replies[server]] == [s[3] for s in script(server)]


def test_of_queries_and_headers_only_the_trace_id_is_kept(run):
    assert b"secret" not in run.file.read_bytes()
    assert {(row["endpoint"], row["trace_id"]) for row in run.requests if row["trace_id"]} == {
        (f"GET /{server}/traced", TRACE_ID) for server in run.servers}


def test_a_thread_that_is_named_after_a_url_loses_the_query(ijen, run):
    names = {row["thread"] for row in ijen.view("threads", run.file)}
    assert {f"worker - GET /{server}/named" for server in run.servers} <= names


def test_quality_names_the_servers(ijen, run):
    rows = ijen.view("quality", run.file)
    assert {NAMES[server] for server in run.servers} <= {
        row["value"] for row in rows if row["metric"] == "http_server"}
    assert not [row for row in rows if "is not known" in str(row["value"])]
