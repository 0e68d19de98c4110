"""CPU shares against a workload that times itself, at launch and attached to warm code."""

import re
import subprocess
import time

import pytest

from support import samples

PARTS = ("Shares.plain", "Shares.inlined", "Shares.copy")


def measured(jvm):
    jvm.send("")
    return [int(word) for word in jvm.read_line("cpu").split()[1:]]


def record_window(ijen, jvm, path, *options):
    """Records until the worker has had 2.5 s. Gives its stacks, and its own shares in points."""
    ijen("start", "-i", "250us", "-f", path, *options, jvm.pid)
    before = measured(jvm)
    while sum(used := [now - then for now, then in zip(measured(jvm), before)]) < 2.5e9:
        time.sleep(0.1)
    ijen("stop", jvm.pid)
    return samples.on("worker", samples.read(path)), [100 * part / sum(used) for part in used]


def shares(stacks):
    return [100 * samples.total(samples.within(part, stacks)) / samples.total(stacks)
            for part in PARTS]


@pytest.mark.parametrize("way", ["launch", "attach"])
def test_shares_are_within_two_points(ijen, jdk, start_jvm, tmp_path, way):
    jvm = start_jvm(jdk, "Shares", options=[f"-agentpath:{ijen.agent}"] * (way == "launch"))
    jvm.read_line("ready")
    stacks, truth = record_window(ijen, jvm, tmp_path / "run.jfr")

    assert shares(stacks) == pytest.approx(truth, abs=2)
    assert not any(stack.coarse for stack in stacks)
    inlined = [stack for stack in stacks if ("Shares.inlined", "Inlined") in
               [(frame.name, frame.kind) for frame in stack.frames]]
    assert samples.total(inlined) > 0.9 * samples.total(samples.within("Shares.inlined", stacks))
    copying = samples.within("Shares.copy", stacks)
    in_stub = [stack for stack in copying if any("arraycopy" in n for n in samples.names(stack))]
    assert samples.total(in_stub) > 0.9 * samples.total(copying)
    recompiled = ijen.quality(tmp_path / "run.jfr").get("attach_methods_recompiled", 0)
    assert (recompiled > 0) == (way == "attach")


@pytest.mark.jdks(17)
def test_the_posix_timer_is_as_exact(ijen, jdk, start_jvm, tmp_path):
    jvm = start_jvm(jdk, "Shares")
    jvm.read_line("ready")
    stacks, truth = record_window(ijen, jvm, tmp_path / "run.jfr", "-e", "ctimer")
    # It fires only on scheduler ticks, so there are several times fewer observations.
    assert shares(stacks) == pytest.approx(truth, abs=4)


@pytest.mark.jdks(17)
def test_attach_is_exact_beside_an_agent_from_launch(ijen, jdk, start_jvm, tmp_path):
    """A debugger's agent makes HotSpot record dependencies, as monitoring agents do."""
    jdwp = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0"
    jvm = start_jvm(jdk, "Shares", options=[jdwp])
    jvm.read_line("ready")
    stacks, truth = record_window(ijen, jvm, tmp_path / "run.jfr")
    assert shares(stacks) == pytest.approx(truth, abs=2)


@pytest.mark.jdks(17, 25)
def test_gentle_changes_nothing_and_marks_its_samples(ijen, jdk, start_jvm, tmp_path):
    jvm = start_jvm(jdk, "Shares")
    jvm.read_line("ready")

    def optimised():
        """The ids of the compilations of Shares.plain by C2 that are in use, as the JVM tells."""
        listing = subprocess.run([jdk.tool("jcmd"), str(jvm.pid), "Compiler.codelist"], check=True,
                                 capture_output=True, text=True).stdout
        return set(re.findall(r"^(\d+) 4 0 Shares\.plain", listing, re.MULTILINE))

    before = optimised()
    ijen("-d", "1", "-i", "1ms", "--gentle", "-f", tmp_path / "gentle.jfr", jvm.pid)
    assert optimised() >= before != set()
    stacks = samples.on("worker", samples.read(tmp_path / "gentle.jfr"))
    assert samples.total(stack for stack in stacks if stack.coarse) > 0.8 * samples.total(stacks)
    assert "coarse" in ijen("report", tmp_path / "gentle.jfr").stdout

    ijen("-d", "1", "-i", "1ms", "-f", tmp_path / "exact.jfr", jvm.pid)
    assert optimised().isdisjoint(before)
    assert not any(stack.coarse for stack in samples.read(tmp_path / "exact.jfr"))


@pytest.mark.jdks(17)
def test_a_tight_code_cache_is_left_alone(ijen, jdk, start_jvm, tmp_path):
    jvm = start_jvm(jdk, "Pace", "javac", options=["-XX:ReservedCodeCacheSize=5m"])
    jvm.read_line("ready")
    while jvm.send("") or int(jvm.read_line("pace").split()[1]) < 8:
        time.sleep(0.2)
    told = ijen("-d", "0.5", "-f", tmp_path / "run.jfr", jvm.pid).stderr
    assert "code cache has too little room" in told
    assert "attach_methods_recompiled" not in ijen.quality(tmp_path / "run.jfr")


@pytest.mark.parametrize("loop", ["loop", "loopWithExit"])
def test_an_endless_loop_stays_compiled(ijen, jdk, start_jvm, tmp_path, loop):
    """Redefining its class would leave it interpreted for good. `make bench` shows its speed."""
    jvm = start_jvm(jdk, "Pace", loop)
    jvm.read_line("ready")
    while jvm.send("") or int(jvm.read_line("pace").split()[1]) < 2000:
        time.sleep(0.05)
    # JDK 8's C2 refuses a loop with no way out.
    only_c1 = jdk.version == 8 and loop == "loop"
    for name, options in (("during.jfr", []), ("after.jfr", ["--gentle"])):
        ijen("-d", "0.5", "-i", "1ms", *options, "-f", tmp_path / name, jvm.pid)
        stacks = samples.within(f"Pace.{loop}", samples.read(tmp_path / name))
        expected = (f"Pace.{loop}", "C1 compiled" if only_c1 else "JIT compiled", False)
        fast = [stack for stack in stacks
                if expected in [(frame.name, frame.kind, stack.coarse) for frame in stack.frames]]
        assert samples.total(fast) > 0.9 * samples.total(stacks) > 0
