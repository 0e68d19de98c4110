"""Real clients, called by a server that times them."""

import collections
import concurrent.futures
import contextlib
import http.client
import socket
from types import SimpleNamespace

import pytest

from support import machine
from support.web import Web

CLIENTS = ["connection", "upload", "apache4", "okHttp", "okHttpAsync", "layered"]
NEWER_CLIENTS = ["apache5", "apache5Async", "send", "sendAsync"]  # These need JDK 11.

# The label of the endpoint, the path that it asks for, that as a target, how often, and the result.
SCENES = [("slow", "/jdk/17/slow?key=secret", "/jdk/{id}/slow", 8, "200"),
          ("missing", "/jdk/missing", "/jdk/missing", 2, "404"),
          ("busy", "/jdk/busy", "/jdk/busy", 2, "503"),
          ("moved", "/jdk/moved", "/jdk/moved", 1, "200"),
          ("refused", "/nobody", "/nobody", 2, None)]
RUNS = [(8, "launch"), (25, "attach"),
        *(pytest.param(run, marks=pytest.mark.soak) for run in (
            (8, "attach"), (11, "launch"), (11, "attach"), (17, "attach"), (21, "launch")))]


def order(url, times):
    return {"Ask": url, "Times": str(times)}


def play(web, clients, closed_port, prefix=""):
    results = {}
    for client in clients:
        # Apache's refuse a URL with credentials.
        user = "" if client.startswith("apache") else "ann:secret@"
        for label, path, _, times, result in SCENES:
            url = f"http://{user}127.0.0.1:{web.ports['jdk'] if result else closed_port}{path}"
            results[client, label] = web.ask("calls", f"/{client}/{prefix}{label}",
                                             headers=order(url, 1 if prefix else times))[1]
    return results


def ask_at_once(web, labels):
    """OkHttp runs one call at a time here, so these wait for each other."""
    def ask(label):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", web.ports["calls"])) as to:
            to.request("GET", f"/calls/okHttpAsync/{label}", headers=order(
                f"http://127.0.0.1:{web.ports['jdk']}/jdk/then/{label}/slow", 2))
            return to.getresponse().read()
    with concurrent.futures.ThreadPoolExecutor(len(labels)) as pool:
        list(pool.map(ask, labels))


@pytest.fixture(scope="module", params=RUNS, ids=lambda run: "jdk{}-{}".format(*run))
def run(request, ijen, workloads, tmp_path_factory):
    version, way = request.param
    clients = CLIENTS + NEWER_CLIENTS * (version >= 11)
    folder = tmp_path_factory.mktemp("clients")
    file = folder / "run.jfr"
    options = [ijen.agent_option("start,http")] * (way == "launch")
    with Web(machine.require_jdk(version), ["calls", "jdk"], folder, options) as web, \
            socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ports = {True: web.ports["jdk"], False: closed.getsockname()[1]}
        if way == "attach":
            play(web, clients, ports[False], "warm-")
            ijen("start", "-e", "http", web.pid)
        play(web, clients, ports[False], "warm-")
        results = play(web, clients, ports[False])
        ask_at_once(web, ["one", "two", "three"])
        web.stop(ijen, file)
        yield SimpleNamespace(
            clients=clients, file=file, ports=ports, results=results, truth=web.truth(),
            unwatched=play(web, clients, ports[False], "after-"),
            rows=[row for row in ijen.view("downstream", file) if "/warm-" not in row["endpoint"]],
            endpoints={row["endpoint"]: row for row in ijen.view("endpoints", file)})


def test_each_call_counts_once_with_its_target_endpoint_and_site(run):
    expected = []
    for client in run.clients:
        owner = "java11.NewClient" if client.startswith("send") else "web.Clients"
        for label, _, path, times, result in SCENES:
            target = f"{'POST' if client == 'upload' else 'GET'} " \
                     f"127.0.0.1:{run.ports[bool(result)]}{path}"
            endpoint = f"GET /calls/{client}/{label}"
            expected.append((target, endpoint, f"{owner}.{client}", times,
                             times * (result in ("503", None))))
            assert run.endpoints[endpoint]["downstream_calls"] == times
    assert sorted(expected) == sorted(
        (row["target"], row["endpoint"], row["site"], row["calls"], row["errors"])
        for row in run.rows if "/then/" not in row["target"])


def test_a_call_that_waits_for_another_stays_with_its_request_and_so_does_its_callback(run):
    calls = collections.Counter()
    for row in run.rows:
        if "/then/" in row["target"]:
            calls[row["target"].split("/")[3], row["endpoint"]] += row["calls"]
    assert calls == {(label, f"GET /calls/okHttpAsync/{label}"): 4
                     for label in ("one", "two", "three")}


def test_times_are_those_that_the_caller_measured(run):
    for client in run.clients:
        endpoint = f"GET /calls/{client}/slow"
        [row] = [row for row in run.rows if row["endpoint"] == endpoint]
        assert row["total_ns"] == run.endpoints[endpoint]["downstream_ns"]
        # The peer's sleep is most of the caller's time, which also has the body and a waking up.
        served_ns = run.truth[f"least /calls/{client}/slow"]
        assert served_ns <= row["total_ns"] <= 1.1 * run.truth[f"/calls/{client}/slow"], row


def test_results_and_exceptions_are_as_without_the_profiler(run):
    assert run.results == run.unwatched
    for (client, label), result in run.results.items():
        [expected] = [scene[4] for scene in SCENES if scene[0] == label]
        assert result == expected if expected else result.endswith("Exception"), client


def test_the_story_has_the_calls(ijen, run):
    for client in ("apache4", "okHttpAsync"):
        rows = ijen.view("story", run.file, "--endpoint", f"/calls/{client}/busy")
        steps = [row for row in rows if row["what"] == "downstream"]
        assert {step["detail"] for step in steps} == {f"GET 127.0.0.1:{run.ports[True]}/jdk/busy"}
        assert sum(step["count"] for step in steps) == 2


def test_no_query_or_password_is_kept(run):
    assert b"secret" not in run.file.read_bytes()


def test_a_clients_housekeeping_is_no_task_of_the_request_that_started_it(run):
    assert {row["tasks"] for name, row in run.endpoints.items() if "/okHttp/" in name} == {0}
