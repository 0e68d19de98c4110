"""Endpoints that are a framework's routes, and what becomes of too many paths."""

import collections

import pytest

from support import machine
from support.web import Web

NAMES = ("ann", "bob", "c%C3%A9line")


def counts(ijen, file):
    return {row["endpoint"]: row["requests"] for row in ijen.view("endpoints", file)}


def routed():
    """Paths, each with its endpoint and its status."""
    for name in NAMES:
        for root in ("", "/spring", "/jersey", "/resteasy"):
            yield f"{root}/users/{name}?key=secret", f"{root}/users/{{name}}", 200
            yield f"{root}/users/{name}/carts/7", f"{root}/users/{{name}}/carts/{{number}}", 200
        yield f"/jersey/users/{name}/shelves/top", "/jersey/users/{name}/shelves/{shelf}", 200
        yield f"/old/{name}", "/old/{name}", 200
    for root in ("/jersey", "/resteasy"):
        yield f"{root}/users/", f"{root}/users", 200
    yield "/resteasy/users/17/shelves/top", "/resteasy/users/{id}/shelves/top", 200
    yield "/spring/nothing", "/spring/nothing", 404
    yield "/throw", "/throw", 500  # Its error page is a controller.


@pytest.mark.parametrize("version, way", [
    (17, "attach"),
    *(pytest.param(version, "launch", marks=pytest.mark.soak) for version in (11, 25))])
def test_an_endpoint_is_the_route(ijen, workloads, tmp_path, version, way):
    file = tmp_path / "run.jfr"
    options = [ijen.agent_option("start,http")] * (way == "launch")
    with Web(machine.require_jdk(version), ["routes"], tmp_path, options) as web:
        if way == "attach":
            web.ask("routes", "/users/ann")
            ijen("start", "-e", "http", web.pid)
        for path, _, status in routed():
            assert web.ask("routes", path)[0] == status, path
        web.stop(ijen, file)
    assert counts(ijen, file) == collections.Counter(
        f"GET /routes{endpoint}" for _, endpoint, _ in routed())
    assert b"secret" not in file.read_bytes()
    assert {"Spring MVC", "Jersey", "RESTEasy"} == {
        row["value"] for row in ijen.view("quality", file) if row["metric"] == "http_routes"}


def test_unknown_versions_switch_their_probes_off_and_servlets_still_count(
        ijen, workloads, any_jdk, tmp_path):
    file = tmp_path / "run.jfr"
    asked = {"/users/7": 200, "/forward": 200, "/later": 200, "/dispatch": 503, "/timeout": 500,
             "/busy": 503, "/throw": 500}
    with Web(any_jdk, ["strange"], tmp_path, [ijen.agent_option("start,http")]) as web:
        assert {path: web.ask("strange", path)[0] for path in asked} == asked
        web.stop(ijen, file)
        truth = web.truth()
    rows = {row["endpoint"]: row for row in ijen.view("endpoints", file)}
    assert {endpoint: (row["requests"], row["errors"]) for endpoint, row in rows.items()} == {
        f"GET /strange{path.replace('7', '{id}')}": (1, status >= 500)
        for path, status in asked.items()}
    assert rows["GET /strange/later"]["total_ns"] >= truth["/strange/later"]
    notes = [(row["metric"], row["value"]) for row in ijen.view("quality", file)]
    assert ("http_server", "HttpServlet") in notes
    warnings = sorted(text for metric, text in notes if "is not known" in str(text))
    assert len(warnings) == 2
    assert "Jetty" in warnings[0] and "strange.jetty.server.HttpChannel has no" in warnings[0]
    assert "OkHttp" in warnings[1] and "RealCall has no originalRequest" in warnings[1]
