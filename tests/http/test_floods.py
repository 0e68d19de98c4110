"""More paths, targets and calls than there is room for, and requests that make no sense."""

import concurrent.futures
import contextlib
import http.client
import itertools
import socket
import string
import struct
import threading

import pytest

from support.web import Web

WORDS = ["".join(letters) for letters in itertools.product(string.ascii_lowercase[6:], repeat=2)]


def junk(count, ending):
    paths = itertools.islice(itertools.product(WORDS, repeat=3), 0, None, 7)
    return (f"/{c}/{b}/{a}/{ending}" for a, b, c in itertools.islice(paths, count))


def flood(web, server, paths):
    """Sends them down one connection, without waiting for the replies."""
    def send():
        for path in paths:
            out.write(f"GET {path} HTTP/1.1\r\nHost: h\r\n\r\n".encode())
        out.write(f"GET /{server}/last HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n".encode())
        out.flush()
    with web.connect(server) as connection, connection.makefile("wb") as out:
        sender = threading.Thread(target=send)
        sender.start()
        while connection.recv(1 << 20):
            continue
        sender.join()


@pytest.mark.parametrize("count", [5000, pytest.param(350_000, marks=pytest.mark.soak)])
def test_a_scan_leaves_room_for_real_endpoints(ijen, workloads, any_jdk, tmp_path, count):
    file = tmp_path / "run.jfr"
    real = [f"/real{word}/list" for word in WORDS[:150:2]]
    with Web(any_jdk, ["netty"], tmp_path, [ijen.agent_option("start,http")]) as web:
        flood(web, "netty", itertools.chain(junk(count, "missing"), junk(count, "moved"), real))
        flood(web, "netty", itertools.chain(junk(count, "served"), ["/late/list"] * 100))
        web.stop(ijen, file)
    counts = {row["endpoint"]: row["requests"] for row in ijen.view("endpoints", file)}
    assert sum(counts.values()) == 3 * count + len(real) + 102
    assert len(counts) <= 1024
    assert [counts[f"GET {path}"] for path in real] == [1] * len(real)
    assert counts["GET /late/list"] >= 90
    assert ijen.quality(file)["agent_memory_bytes"] < 48 << 20


def test_what_makes_no_sense_changes_no_reply(ijen, workloads, any_jdk, tmp_path):
    file = tmp_path / "run.jfr"
    servers = ["tomcat9", "jetty", "netty", "jdk"]
    lines = [b"GET /NAME/\xff\xfe\xc0/x", b"GET /NAME/%ff%00", b"GET /NAME/\xed\xa0\x80\xf0\x9f",
             b"GET /NAME" + b"/long" * 600, b"GET /NAME/" + b"y" * 100_000, b"\x16\x03\x01 \x00",
             b"OPTIONS *", b"GET http://ann:secret@h/NAME/whole?secret", b"M" * 300 + b" /NAME/",
             b"GET /elsewhere?secret"]

    def statuses():
        return [web.send_raw(server, line.replace(b"NAME", server.encode())
                             + b" HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n")[:12]
                for server in servers for line in lines if len(line) < 4000 or server == "jdk"]

    with Web(any_jdk, servers, tmp_path) as web:
        unwatched = statuses()
        ijen("start", "-e", "http", web.pid)
        assert statuses() == unwatched
        web.stop(ijen, file)
    rows = ijen.view("endpoints", file)
    assert not any(row["running"] for row in rows)
    assert {f"GET /{server}/whole" for server in ("netty", "jdk")} <= {r["endpoint"] for r in rows}
    assert max(len(row["endpoint"].encode()) for row in rows) < 200
    assert b"secret" not in file.read_bytes()
    assert not [row for row in ijen.view("quality", file) if "is not known" in str(row["value"])]


def test_calls_stay_exact_and_their_targets_few(ijen, workloads, any_jdk, tmp_path):
    file = tmp_path / "run.jfr"
    asked = [("apache4", "/jdk/same", 1), ("okHttp", "/jdk/*", 300), ("apache4", "/jdk/same", 3999)]
    with Web(any_jdk, ["calls", "jdk"], tmp_path, [ijen.agent_option("start")]) as web:
        for client, path, times in asked:
            web.ask("calls", f"/{client}/many", headers={
                "Ask": f"http://127.0.0.1:{web.ports['jdk']}{path}", "Times": str(times)})
        web.stop(ijen, file)
    rows = ijen.view("downstream", file)
    for client, times in (("apache4", 4000), ("okHttp", 300)):
        assert sum(row["calls"] for row in rows if row["site"].endswith(client)) == times
    assert len(rows) == 101
    assert [row["calls"] for row in rows if row["target"].endswith("/(other)")] == [201]
    assert {row["type"]: row["count"] for row in ijen.view("events", file)}["ijen.HttpCall"] < 4300


MIXED = {"/plain": 200, "/brief/later": 200, "/missing": 404}


def ask_side_by_side(web, rounds):
    def ask(server):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", web.ports[server])) as to:
            for path in list(MIXED) * rounds:
                to.request("GET", f"/{server}{path}")
                reply = to.getresponse()
                reply.read()
                assert reply.status == MIXED[path]
    with concurrent.futures.ThreadPoolExecutor(3 * len(web.ports)) as pool:
        list(pool.map(ask, list(web.ports) * 3))


@pytest.mark.parametrize("rounds", [60, pytest.param(3000, marks=pytest.mark.soak)])
def test_counts_are_exact_side_by_side_in_a_second_recording_and_when_clients_leave(
        ijen, workloads, any_jdk, tmp_path, rounds):
    file = tmp_path / "run.jfr"
    servers = ["tomcat10", "jetty", "netty", "offloaded", "jdk"]
    with Web(any_jdk, servers, tmp_path, [ijen.agent_option("start,http")]) as web:
        ask_side_by_side(web, 3)
        web.stop(ijen, file)
        ijen("start", "-e", "http", web.pid)
        for server in servers:
            with web.connect(server) as connection:
                connection.sendall(f"GET /{server}/left HTTP/1.1\r\nHost: h\r\n\r\n".encode())
                web.read_line("waiting")
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            web.send("go on")
            web.read_line("truth")
        ask_side_by_side(web, rounds)
        web.stop(ijen, file)
    expected = {f"GET /{server}{path}": (3 * rounds, 0) for server in servers for path in MIXED}
    expected.update({f"GET /{server}/left": (1, 0) for server in servers})
    assert expected == {row["endpoint"]: (row["requests"], row["running"])
                        for row in ijen.view("endpoints", file)}


@pytest.mark.soak
def test_recordings_come_and_go_under_load(ijen, workloads, any_jdk, tmp_path):
    with Web(any_jdk, ["tomcat9", "jetty", "netty", "offloaded", "jdk"], tmp_path) as web, \
            concurrent.futures.ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask_side_by_side, web, 2000)
        while not asking.done():
            ijen("-d", "200ms", "-f", tmp_path / "run.jfr", web.pid)
        asking.result()
