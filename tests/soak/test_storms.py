"""Every source at a hundred times its rate, in a JVM that is being abused in every other way."""

import random
import subprocess
import time

import pytest

from support import control, soak

pytestmark = [pytest.mark.soak, pytest.mark.once]

# Each source shows in events whose names start like this.
EVENTS = """jdk.ExecutionSample ijen.WallSample jdk.ObjectAllocationSample ijen.LiveList
jdk.JavaMonitorEnter ijen.Io ijen.Exceptions ijen.NativeAllocation jdk.GarbageCollection
ijen.MethodCalls ijen.EndpointTotals ijen.Sql ijen.Jms ijen.Jndi ijen.Directory
ijen.ChildProcess soak.Order""".split()
ENDINGS = ["exit", "halt", "return"]


def weather(ijen, jdk, folder, length, options, from_launch, ending):
    """A storm that is dumped and then stopped, short recordings, and the JVM's end in a storm."""
    storm = soak.as_arguments(soak.STORM)
    # There the workload's own changes of classes would crash the JVM (src/agent/probes/frozen.h).
    may_change = "-XX:ShenandoahGCMode=generational" not in options
    from_launch |= not may_change
    abuse = ["Abuse", "redefine"] if may_change else ["Abuse"]
    agent = [ijen.agent_option(f"start,{soak.STORM},file=storm.jfr")] * from_launch
    # With -Xcomp each thread waits for the compilers after each redefinition.
    pace = f"-DleastRestMs={5000 if '-Xcomp' in options else 20}"
    with soak.start(jdk, folder, *abuse, options=[*options, *agent, pace]) as jvm:
        def command(*arguments):
            return ijen(*arguments, jvm.pid, cwd=folder, timeout=soak.HANG_SECONDS)

        if not from_launch:
            command("start", *storm, "-f", "storm.jfr")
        for number in soak.rounds_for(length / 2, least=2):
            soak.ping(jvm)
            if number == 0:
                command("dump", "-f", "dump.jfr")
        command("stop")
        for number in soak.rounds_for(length / 4, least=2):
            command("start", *(storm if number % 2 else ["-e", "all"]), "-f", "short.jfr")
            time.sleep(random.random() / 4)
            command("stop")
        command("start", *storm, "-f", "last.jfr")
        soak.ping(jvm)
        soak.assert_ends_cleanly(jvm, ending)

    counts = soak.event_counts(jdk, folder / "storm.jfr")
    assert [start for start in EVENTS if not any(name.startswith(start) for name in counts)] == []
    quality = ijen.quality(folder / "storm.jfr")
    assert quality["http_client"] == "HttpURLConnection"  # A backlog may thin out all its calls.
    assert quality["samples_taken"] == counts["jdk.ExecutionSample"]
    # Once it is compiled, the workload's overflowing stack is deeper than the limit.
    stacks = ijen("convert", folder / "storm.jfr", "--profile", "cpu", "-o", "collapsed").stdout
    too_deep = sum(int(line.split()[-1]) for line in stacks.splitlines()
                   if line.startswith("[truncated];") and ";Everything.overflow;" in line)
    assert quality["samples_cut_short"] - too_deep <= quality["samples_taken"] / 1000, quality
    for name in ("dump.jfr", "short.jfr", "last.jfr"):
        assert "ijen.QualityCount" in soak.event_counts(jdk, folder / name), name
    for path in folder.glob("*.jfr"):
        path.unlink()


def collector(name, options, *versions):
    return pytest.param(options.split(), id=name,
                        marks=[pytest.mark.jdks(*versions)] if versions else [])


COLLECTORS = [
    collector("Serial", "-XX:+UseSerialGC"),
    collector("Parallel", "-XX:+UseParallelGC"),
    collector("G1", "-XX:+UseG1GC"),
    collector("ZGC", "-XX:+UseZGC -Xmx256m", 11, 17, 21, 25),
    collector("GenerationalZGC", "-XX:+UseZGC -XX:+ZGenerational -Xmx256m", 21),
    collector("Shenandoah", "-XX:+UseShenandoahGC", 11, 17, 21, 25),
    collector("GenerationalShenandoah",
              "-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational", 25),
]


@pytest.mark.parametrize("options", COLLECTORS)
def test_each_collector(ijen, jdk, workloads, tmp_path, options):
    trial = [jdk.java, "-XX:+UnlockExperimentalVMOptions", *options, "-version"]
    if subprocess.run(trial, capture_output=True).returncode != 0:
        pytest.skip("this build of the JDK lacks the collector")
    turn = jdk.version + [each.values[0] for each in COLLECTORS].index(options)
    weather(ijen, jdk, tmp_path, soak.seconds(50), options, turn % 2 == 0, ENDINGS[turn % 3])


@pytest.mark.parametrize("mode", ["-Xcheck:jni", "-Xint", "-Xcomp"])
def test_each_mode(ijen, jdk, workloads, tmp_path, mode):
    weather(ijen, jdk, tmp_path, soak.seconds(20), [mode], jdk.version in (11, 21), "exit")


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_jvm_ends_at_any_moment(ijen, jdk, workloads, tmp_path, ending):
    """Also while the agent is loaded, and while a recording starts or stops."""
    for number in soak.rounds_for(soak.seconds(12)):
        path, delay = tmp_path / f"{number}.jfr", 3 * random.random() ** 2
        print(f"round {number}: {delay:.3f} s after the agent is loaded")
        with soak.start(jdk, tmp_path, "Everything") as jvm, ijen.spawn(
                "-e", "all", "-d", "300ms", "-f", path, jvm.pid) as recording:
            control.wait_until(lambda: control.has_agent(jvm.pid), "the agent", soak.HANG_SECONDS)
            time.sleep(delay)
            soak.assert_ends_cleanly(jvm, ending)
            if recording.wait(soak.HANG_SECONDS) == 0:
                assert soak.event_counts(jdk, path)
            else:
                assert "exit" in recording.stderr.splitlines()[-1]
    # The JDK's recorder may still be setting itself up.
    agent = ijen.agent_option("start,event=all,file=launch.jfr")
    with soak.start(jdk, tmp_path, "Everything", options=[agent]) as jvm:
        soak.assert_ends_cleanly(jvm, ending)
    assert "ijen.Exceptions" in soak.event_counts(jdk, tmp_path / "launch.jfr")


@pytest.mark.parametrize("what", ["heap", "metaspace"])
def test_out_of_memory(ijen, jdk, workloads, tmp_path, what):
    limits = ["-Xmx64m", "-XX:MaxMetaspaceSize=40m", "-XX:+UseSerialGC"]
    # A JVM that has no memory cannot be attached to, so the agent waits in it.
    options = [*limits, ijen.agent_option("")]
    with soak.start(jdk, tmp_path, "Starving", what, options=options) as jvm:
        def command(*arguments, **options):
            return ijen(*arguments, jvm.pid, cwd=tmp_path, timeout=soak.HANG_SECONDS, **options)

        for number in soak.rounds_for(soak.seconds(20), least=2):
            time.sleep(random.random())
            started = command("start", "-e", "all", "-f", "hungry.jfr", status=None)
            if started.returncode != 0:
                assert "out of memory" in started.stderr
                continue
            soak.ping(jvm)
            time.sleep(random.random())
            command("stop")
            assert soak.event_counts(jdk, tmp_path / "hungry.jfr")
        jvm.send("feed")
        jvm.read_line("fed", soak.HANG_SECONDS)
        command("-e", "all", "-d", "1", "-f", "fed.jfr")
        # The JDK's recorder starves too, and says so (docs/jvm.md).
        soak.assert_ends_cleanly(jvm, "exit", excused=r"^$|JFR Periodic Tasks|\[jfr,system *\]")
    assert ijen.view("methods", tmp_path / "fed.jfr", "--profile", "wall", "-I", "Starving.main")
    # A class whose initialiser ran out of memory is of no use ever after.
    assert ("NumberFormatException" in str(ijen.view("exceptions", tmp_path / "fed.jfr"))
            or "cannot run in this JVM" in ijen.quality(tmp_path / "fed.jfr")["exceptions"])
