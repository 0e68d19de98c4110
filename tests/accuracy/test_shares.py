"""CPU shares against a workload that times itself, at launch and attached to warm code."""

import time

import pytest

from support import samples

PARTS = ("Shares.plain", "Shares.inlined", "Shares.copy")


def measured(jvm):
    jvm.send("")
    return [int(word) for word in jvm.read_line("cpu").split()[1:]]


def record_window(ijen, jvm, path, *options):
    """Records until the worker has had 2.5 s. Gives its stacks, and its own shares in points."""
    ijen("start", "-i", "1ms", "-f", path, *options, jvm.pid)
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


@pytest.mark.jdks(8, 25)
def test_gentle_changes_nothing_and_marks_its_samples(ijen, jdk, start_jvm, tmp_path):
    jvm = start_jvm(jdk, "Shares", options=["-XX:+PrintCompilation"])
    jvm.read_line("ready")
    ijen("-d", "1", "-i", "1ms", "--gentle", "-f", tmp_path / "gentle.jfr", jvm.pid)

    stacks = samples.on("worker", samples.read(tmp_path / "gentle.jfr"))
    assert samples.total(stack for stack in stacks if stack.coarse) > 0.8 * samples.total(stacks)
    assert "coarse" in ijen("report", tmp_path / "gentle.jfr").stdout

    def discarded():
        measured(jvm)
        return [line for line in jvm.stdout.splitlines()
                if "java.lang.String::hashCode" in line and "not entrant" in line]

    before = discarded()
    ijen("-d", "1", "-i", "1ms", "-f", tmp_path / "exact.jfr", jvm.pid)
    assert len(discarded()) > len(before), "only the second recording discards compiled code"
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


def test_an_endless_loop_is_compiled_again(ijen, jdk, start_jvm, tmp_path):
    """Redefining its class would leave it interpreted for good. `make bench` shows its speed."""
    jvm = start_jvm(jdk, "Pace", "loop")
    jvm.read_line("ready")
    while jvm.send("") or int(jvm.read_line("pace").split()[1]) < 2000:
        time.sleep(0.05)
    for name, options in (("during.jfr", []), ("after.jfr", ["--gentle"])):
        ijen("-d", "0.5", "-i", "1ms", *options, "-f", tmp_path / name, jvm.pid)
        kinds = [(frame.kind, stack.count) for stack in samples.read(tmp_path / name)
                 for frame in stack.frames if frame.name == "Pace.loop"]
        compiled = sum(count for kind, count in kinds if kind == "JIT compiled")
        assert compiled > 0.9 * sum(count for _, count in kinds) > 0
