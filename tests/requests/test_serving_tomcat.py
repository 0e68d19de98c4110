"""What attaching leaves alone in a Tomcat that is serving."""

import urllib.request

import pytest

from support import machine
from support.control import wait_until

ROUNDS = 20
POOL = "name=org.apache.tomcat.util.threads.ThreadPoolExecutor,"


def start_tomcat(jdk, start_process, folder, *options):
    jar = machine.BUILD / "workloads" / "service.jar"
    machine.make(str(jar))
    jvm = start_process([str(jdk.java), *options, "-cp", str(jar), "OwnTasks", str(folder)])
    port = jvm.read_line("ready").split()[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(path, times=1):
        for _ in range(times):
            opener.open(f"http://127.0.0.1:{port}{path}").close()
    return jvm, get


@pytest.mark.jdks(11, 25)
def test_the_pool_is_changed_only_when_needed(ijen, jdk, start_process, tmp_path):
    log = tmp_path / "redefined.log"
    jvm, get = start_tomcat(jdk, start_process, tmp_path, f"-Xlog:redefine+class+load:file={log}")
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


def test_what_the_hooks_cause_is_not_among_the_exceptions(any_jdk, ijen, start_process, tmp_path):
    jvm, get = start_tomcat(any_jdk, start_process, tmp_path)
    get("/direct")
    ijen("start", "-e", "http,exceptions", jvm.pid)
    get("/direct", 3)
    ijen("stop", "-f", tmp_path / "run.jfr", jvm.pid)
    assert ijen.view("endpoints", tmp_path / "run.jfr")
    assert ijen.view("exceptions", tmp_path / "run.jfr", "-I", "java.lang.ijen$*") == []
