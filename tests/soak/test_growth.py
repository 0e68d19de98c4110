"""Neither many recordings nor a long one make the JVM grow."""

import time

import pytest

from support import control, footprint, soak

pytestmark = [pytest.mark.soak, pytest.mark.once]

STEADY = ["-Xms128m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-XX:MarkSweepDeadRatio=0",
          "-XX:NativeMemoryTracking=summary", "-Dnames=1",
          "-XX:TieredStopAtLevel=1"]  # Or the compilers' profiles and code grow for an hour.
# The first third is for warming up.
STAGES, WARM_STAGES = 9, 3
# A recording changes some 35 classes here, and restores them. HotSpot links their lambdas anew each
# time, and keeps the old ones.
KEPT = {"metaspace": 100 * footprint.KIB, "resident": 150 * footprint.KIB,
        "jvm_malloc": 30 * footprint.KIB, "other_malloc": 8 * footprint.KIB}


def start(jdk, folder, least_rest_ms, *options):
    return soak.start(jdk, folder, "Abuse", env={"MALLOC_ARENA_MAX": "2"},
                      options=[*STEADY, f"-DleastRestMs={least_rest_ms}", *options])


def footprints(jvm, stage):
    found = []
    for _ in range(STAGES):
        stage()
        found.append(footprint.of_jvm(jvm, soak.HANG_SECONDS))
        print(found[-1])
    assert found[-1]["unloaded_classes"] > found[0]["unloaded_classes"]
    return found[WARM_STAGES:]


def test_many_recordings(ijen, jdk, workloads, tmp_path):
    kinds = [["-e", "all"], ["-i", "100us", "-e", "cpu"], ["-i", "100us", "-e", "ctimer"],
             ["--gentle", "-e", "all"]]

    each_kind = max(round(soak.seconds(25)), 3)

    def stage():
        for number in range(each_kind * len(kinds)):
            ijen("start", *kinds[number % len(kinds)], jvm.pid)
            ijen("stop", "-f", tmp_path / "run.jfr", jvm.pid)

    with start(jdk, tmp_path, 1000) as jvm:
        found = footprints(jvm, stage)
        soak.assert_ends_cleanly(jvm, "exit")
    # One kind changes classes. The two halves of the footprints are three stages apart.
    kept = {**KEPT, "global_references": 10 if jdk.version == 8 else 0}
    assert not footprint.growth(found, {name: noise + 3 * each_kind * kept.get(name, 0)
                                        for name, noise in footprint.NOISE.items()})
    assert found[-1]["perf_events"] == found[-1]["timers"] == 0
    assert not control.leftovers(jvm.pid)


@pytest.mark.jdks(8, 25)
def test_a_long_recording(ijen, jdk, workloads, tmp_path):
    agent = ijen.agent_option(f"start,{soak.STORM},loop=5s,file=run-%t.jfr")
    counted = []

    def stage():
        time.sleep(max(soak.seconds(20), 6))
        soak.ping(jvm)
        *finished, _ = sorted(tmp_path.glob("run-*.jfr"))
        counted.append(ijen.quality(finished[-1])["agent_memory_bytes"])
        for path in finished[:-1]:
            path.unlink()

    with start(jdk, tmp_path, 20, agent) as jvm:
        found = footprints(jvm, stage)
        soak.assert_ends_cleanly(jvm, "exit")
    print(counted)
    # Its tables of names and stacks fill up to their bounds, which its own count includes.
    assert max(counted) < 64 * footprint.MIB
    for each, own in zip(found, counted[WARM_STAGES:]):
        each["resident"] -= own
    # A recording holds descriptors and timers for each thread, keeps stacks, and watches objects
    # through weak references, which JDK 8 counts among the global ones.
    noise = {**footprint.NOISE, "descriptors": 8, "timers": 8, "perf_events": 4,
             "weak_references" if jdk.version > 8 else "global_references": 5000,
             "other_malloc": 8 * footprint.MIB}
    assert not footprint.growth(found, noise)


def test_each_kind_of_leak_would_be_found(any_jdk, workloads, tmp_path):
    def stage():
        for _ in range(20):
            jvm.send("leak")
        soak.ping(jvm)

    with start(any_jdk, tmp_path, 200) as jvm:
        grown = footprint.growth(footprints(jvm, stage))
    assert set(footprint.NOISE) - set(grown) == {"perf_events"}


def test_a_hang_is_shown_with_its_stacks(any_jdk, workloads, tmp_path):
    with pytest.raises(pytest.fail.Exception), soak.start(any_jdk, tmp_path, "Visitors") as jvm:
        jvm.read_line("never", timeout=0.1)
    stacks = (tmp_path / "stacks.txt").read_text()
    assert "at Visitors.main" in stacks and "in readBytes ()" in stacks
