"""A Tomcat that is serving keeps its pool's code until the application gives the pool a task."""

import urllib.request

import pytest

from support import machine
from support.control import wait_until

ROUNDS = 20
POOL = "name=org.apache.tomcat.util.threads.ThreadPoolExecutor,"


@pytest.mark.jdks(11, 25)
def test_the_pool_is_changed_only_when_needed(ijen, jdk, start_process, tmp_path):
    jar = machine.BUILD / "workloads" / "service.jar"
    machine.make(str(jar))
    log = tmp_path / "redefined.log"
    jvm = start_process([str(jdk.java), f"-Xlog:redefine+class+load:file={log}", "-cp", str(jar),
                         "OwnTasks", str(tmp_path)])
    port = jvm.read_line("ready").split()[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(path, times=1):
        for _ in range(times):
            opener.open(f"http://127.0.0.1:{port}{path}").close()

    ijen("start", "-e", "http", jvm.pid)
    get("/async/before", ROUNDS)
    ijen("dump", "-f", tmp_path / "early.jfr", jvm.pid)
    assert "TaskQueue" in log.read_text() and POOL not in log.read_text()
    get("/first")
    wait_until(lambda: POOL in log.read_text(), "the change of the pool")
    ijen("status", jvm.pid)  # It is answered once the change is through.
    get("/direct", ROUNDS)
    get("/async/after", ROUNDS)
    ijen("stop", "-f", tmp_path / "run.jfr", jvm.pid)
    tasks = {row["endpoint"]: row["tasks"] for row in ijen.view("endpoints", tmp_path / "run.jfr")}
    for path in ("/async/before", "/direct", "/async/after"):
        assert tasks[f"GET {path}"] == ROUNDS, path
