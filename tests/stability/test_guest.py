"""The agent leaves the application its stacks, its signals, its heap and its descriptors."""

import json
import resource
import subprocess
import time
from datetime import datetime, timezone

import pytest

from support import control, samples, soak


def test_code_on_a_tiny_stack_is_not_overrun(ijen, any_jdk, start_jvm):
    jvm, path = samples.record(ijen, start_jvm, any_jdk, "interval=1ms", "Threads", "smallStack")
    assert samples.printed(jvm, "truth")["smallStack"] == 1
    assert samples.total(samples.within("crossing_inner", samples.read(path))) > 100


def test_hooks_do_not_kill_a_thread_that_blocks_faults(ijen, any_jdk, start_jvm):
    agent = ijen.agent_option("start,event=io,event=nativemem,file=run.jfr")
    jvm = start_jvm(any_jdk, "Cramped", options=[agent])
    assert jvm.wait() == 0, jvm.stderr
    assert any("cramped.data" in row["target"] for row in ijen.view("io", jvm.cwd / "run.jfr"))


def test_it_leaves_a_full_heap_what_it_has(ijen, any_jdk, start_jvm, tmp_path):
    heap = ["-XX:+UseSerialGC", "-Xms32m", "-Xmx32m", "-XX:+ExitOnOutOfMemoryError"]
    jvm = start_jvm(any_jdk, "FullHeap", options=heap)
    jvm.read_line("ready")
    ijen("-d", "100ms", "-f", tmp_path / "run.jfr", jvm.pid)
    jvm.popen.stdin.close()
    assert jvm.wait() == 0, jvm.stdout
    assert "the heap is nearly full" in ijen.quality(tmp_path / "run.jfr")["jvm_events"]


@pytest.mark.jdks(17, 25)
def test_a_thread_that_is_out_of_stack_cannot_break_exceptions(ijen, jdk, start_jvm, tmp_path):
    jvm = start_jvm(jdk, "Overflowing")
    jvm.read_line("ready")
    ijen("-d", "100ms", "-f", tmp_path / "run.jfr", jvm.pid)
    jvm.popen.stdin.close()
    assert jvm.wait() == 0, jvm.stderr[:2000]
    assert jvm.stdout == "ready\nwhole\n"


def test_it_gives_way_when_the_application_takes_its_signal(ijen, any_jdk, start_jvm):
    jvm, path = samples.record(ijen, start_jvm, any_jdk, "", "Threads", "takeover")
    assert samples.printed(jvm, "truth")["takeover"] < 20
    assert samples.total(samples.within("Threads.burn", samples.read(path))) >= 45


def test_it_takes_no_descriptors_from_an_application_that_is_short(ijen, any_jdk, start_jvm):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    def most(*options):
        jvm = start_jvm(any_jdk, "Threads", "descriptors", options=options, preexec_fn=limit)
        assert jvm.wait() == 0, jvm.stderr
        return samples.printed(jvm, "truth")["descriptors"]

    # The recording, the socket, a few libraries' symbols, and the first threads' perf events.
    assert most(ijen.agent_option("start,interval=1ms,file=run.jfr")) >= most() - 20


@pytest.mark.jdks(8)
def test_the_jdks_recorder_never_meets_a_half_attached_thread(ijen, jdk, workloads, tmp_path):
    agent = ijen.agent_option("start,event=jvm,file=run.jfr")
    with soak.start(jdk, tmp_path, "Visitors", options=[agent, "-XX:+UseG1GC"]) as jvm:
        for _ in range(15):
            ijen("dump", "-f", tmp_path / "dump.jfr", jvm.pid)
        ijen("stop", jvm.pid)
        jvm.popen.stdin.close()
        assert jvm.wait() == 0
    assert soak.event_counts(jdk, tmp_path / "run.jfr")["jdk.ThreadStart"] > 15


@pytest.mark.jdks(8)
def test_the_heap_runs_out_at_each_step_of_a_start(ijen, jdk, workloads, tmp_path):
    def record():
        started = ijen("start", "-e", "exceptions", jvm.pid, status=None)
        if started.returncode == 0:
            ijen("stop", "-f", tmp_path / "run.jfr", jvm.pid)
        jvm.send(next(bites, "s"))
        jvm.read_line("pong")
        return started.stderr

    bites = iter(["gs"])
    heap = ["-Xmx8m", "-XX:+UseSerialGC", "-XX:-UseTLAB", "-XX:MarkSweepDeadRatio=0"]
    with soak.start(jdk, tmp_path, "Gorging", options=heap, env={"MALLOC_PERTURB_": "170"}) as jvm:
        told = [record() for _ in range(16)]
    assert any("Throwable has no probes" in text for text in told), told


@pytest.mark.soak_jdks(8, 17, 21, 25)
def test_periodic_events_go_on_after_the_heap_has_run_out(ijen, jdk, workloads, tmp_path):
    def starve():
        jvm.send("g")
        jvm.read_line("pong")
        return "JFR Periodic Tasks" in jvm.stderr

    path = tmp_path / "run.jfr"
    heap = ["-Xmx32m", "-XX:+UseSerialGC", "-XX:-UseTLAB"]
    with soak.start(jdk, tmp_path, "Gorging", options=heap) as jvm:
        ijen("start", "-e", "jvm", "--set", "jdk.CPULoad#period=50ms", "-f", path, jvm.pid)
        control.wait_until(starve, "that thread's death")
        jvm.send("a")
        jvm.read_line("pong")
        fed = datetime.now(timezone.utc)
        time.sleep(1.5)
        ijen("stop", jvm.pid)
    printed = subprocess.run([jdk.jfr, "print", "--json", "--events", "jdk.CPULoad", path],
                             capture_output=True, check=True).stdout
    times = [datetime.fromisoformat(event["values"]["startTime"])
             for event in json.loads(printed)["recording"]["events"]]
    assert sum(moment > fed for moment in times) >= 3
    assert "some of them are missing" in ijen.quality(path)["jvm_events"]


@pytest.mark.jdks(21, 25)
def test_code_that_another_agent_outdated_is_not_discarded_twice(ijen, jdk, workloads, tmp_path):
    def record_and_collect():
        told = ijen("-d", "100ms", "-e", "cpu", "-f", tmp_path / "run.jfr", jvm.pid).stderr
        for _ in range(6):
            soak.ping(jvm)
        return told

    with soak.start(jdk, tmp_path, "Redefined", options=["-Xbatch", "-XX:+UseSerialGC"]) as jvm:
        assert "that an agent has changed" in record_and_collect()
        assert "compiling its code again" in record_and_collect()


@pytest.mark.soak_jdks(8, 11, 17, 21)
def test_another_agent_changes_the_same_class_meanwhile(ijen, jdk, workloads, tmp_path):
    with soak.start(jdk, tmp_path, "Redefined", "ceaselessly",
                    env={"MALLOC_PERTURB_": "170"}) as jvm:
        for _ in range(12):
            told = ijen("-d", "50ms", "-e", "all", "-f", tmp_path / "run.jfr", jvm.pid).stderr
            assert "refused" not in told
        soak.ping(jvm)


@pytest.mark.jdks(25)
@pytest.mark.parametrize("way", ["attach", "launch"])
def test_generational_shenandoah_keeps_its_parked_threads(ijen, jdk, start_jvm, tmp_path, way):
    options = ["-Xmx64m", "-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational",
               "-XX:+EnableDynamicAgentLoading"]
    if way == "launch":
        options.append(ijen.agent_option("start,file=launch.jfr"))
    jvm = start_jvm(jdk, "LongParked", options=options)
    jvm.read_line("aged")
    if way == "launch":
        ijen("stop", jvm.pid)
    for _ in range(2):
        jvm.send("")
        jvm.read_line("aged")
        told = ijen("-d", "200ms", "-f", tmp_path / "run.jfr", jvm.pid).stderr
    jvm.send("")
    jvm.read_line("aged")
    jvm.send("end")
    assert jvm.read_line("finished").split() == ["finished", "200"]
    assert jvm.wait() == 0
    assert "generational Shenandoah" in told
