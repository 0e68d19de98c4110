"""What each recorder's events weigh, and the views by site."""

import pytest

from support.made_files import INSTANT, TEXT, Chunk, legacy_chunk, pprof

MS = 10**6


def weights(ijen, *arguments):
    return {row["site"]: row["weight"] for row in ijen.view("sites", *arguments)}


def test_async_profilers_interval_carries_over_to_later_chunks(ijen, save):
    path = save(Chunk(0).settings(event="cpu", interval=3 * MS).samples("A.first", 2),
                Chunk(10), Chunk(20).samples("A.later", 5),
                Chunk(60).settings(period="20 ms").samples("A.jdk"))
    assert weights(ijen, path) == {"A.first": 6 * MS, "A.later": 15 * MS, "A.jdk": 20 * MS}
    assert weights(ijen, path, "--from", "20s", "--to", "30s") == {"A.later": 15 * MS}


def test_one_recorders_settings_do_not_apply_to_another(ijen, save):
    jdk = Chunk().samples("A.jdk")
    jdk.declare_event("jdk.GarbageCollection", INSTANT)
    path = save(Chunk().settings(event="wall", interval=MS), jdk, Chunk(10).samples("A.wall"))
    assert weights(ijen, path, "--profile", "wall") == {"A.wall": MS}
    assert weights(ijen, path, "--profile", "cpu") == {"A.jdk": 20 * MS}
    assert "times assume 20.0 ms" in ijen("report", path).stderr


def test_old_wall_samples_are_not_taken_for_cpu_time(ijen, save):
    only_wall = save(Chunk().settings(event="wall", interval=0).samples("A.sleep", 2))
    assert weights(ijen, only_wall) == {"A.sleep": 100 * MS}
    assert weights(ijen, only_wall, "--profile", "cpu") == {}
    both = save(Chunk().settings(event="cpu", interval=MS, wall=7 * MS)
                .samples("A.spin", state="STATE_DEFAULT")
                .samples("A.sleep", state="STATE_SLEEPING"))
    assert weights(ijen, both) == {"A.spin": MS}
    assert weights(ijen, both, "--profile", "wall") == {"A.sleep": 7 * MS}


def test_a_batch_of_wall_samples_counts_whole_and_splits_by_time(ijen, stacks, save):
    chunk = Chunk().settings(event="wall", interval=1000 * MS)
    path = save(chunk.on_stack("profiler.WallClockSample", "A.sleep", "STATE_SLEEPING", 9,
                               chunk.ticks(8), at=1))
    assert stacks(path) == {"A.sleep": 9}
    assert weights(ijen, path) == {"A.sleep": 9000 * MS}
    assert stacks(path, "--to", "3.5s") == {"A.sleep": 3}
    assert stacks(path, "--from", "3.5s") == {"A.sleep": 6}


def test_allocation_measured_in_two_ways_counts_once(ijen, stacks, save):
    chunk = Chunk()
    stack = "com/shop/Cart.add org/hibernate/Bag.add java/util/Arrays.copyOf"
    array = chunk.java_class("[[B")
    chunk.on_stack("jdk.ObjectAllocationInNewTLAB", stack, array, 100, 4000)
    path = save(chunk.on_stack("jdk.ObjectAllocationSample", stack, array, 3900))
    assert ijen.view("alloc", path) == [{"class": "byte[][]", "site": "com.shop.Cart.add",
                                         "bytes": 4000, "objects": 40}]
    assert [(stack.split(";")[-1], size) for stack, size in stacks(path).items()] == [
        ("byte[][]", 4000)]
    [row] = ijen.view("alloc", path, "--event", "jdk.ObjectAllocationSample")
    assert (row["bytes"], row["objects"]) == (3900, None)


def test_live_objects_listed_in_every_chunk_count_once(ijen, save):
    chunks = [Chunk(0), Chunk(10)]
    for chunk, objects in zip(chunks, (2.0, 3.0)):
        chunk.on_stack("datadog.HeapLiveObject", "A.keep", chunk.java_class("a/B"), 16, objects)
    assert ijen.view("live", save(*chunks)) == [{"class": "a.B", "site": "A.keep", "bytes": 48,
                                                 "objects": 3, "age_ns": None,
                                                 "growth_per_s": None}]


def test_a_thread_that_waits_for_work_is_not_waiting_for_a_lock(ijen, save):
    chunk = Chunk(ticks_per_second=1000)
    for blocker in ("ReentrantLock$NonfairSync", "AbstractQueuedSynchronizer$ConditionObject"):
        chunk.on_stack("jdk.ThreadPark", "A.wait", 250, chunk.java_class(f"j/locks/{blocker}"))
    assert ijen.view("locks", save(chunk)) == [
        {"class": "j.locks.ReentrantLock$NonfairSync", "site": "A.wait", "holder_site": None,
         "waits": 1, "wait_ns": 250 * MS}]


def test_frees_are_matched_in_order_of_time_across_chunks_and_threads(ijen, save):
    other = ("other", 2)
    first = (Chunk(0).on_stack("profiler.Free", [], 0x10, at=2, thread=other)
             .on_stack("profiler.Malloc", "A.leak", 0x10, 64, at=3)
             .on_stack("profiler.Malloc", "A.tidy", 0x10, 500, at=1)
             .on_stack("profiler.Malloc", "A.tidy", 0x20, 500, at=4))
    path = save(first, Chunk(10).on_stack("profiler.Free", [], 0x20, thread=other))
    assert ijen.view("nativemem", path, "--thread", "main") == [
        {"site": "A.leak", "bytes": 64, "unfreed_bytes": 64},
        {"site": "A.tidy", "bytes": 1000, "unfreed_bytes": 0}]
    without_frees = save(Chunk().on_stack("profiler.Malloc", "A.any", 0x10, 8))
    assert ijen.view("nativemem", without_frees)[0]["unfreed_bytes"] is None


def test_a_traced_call_inside_another_counts_once(ijen, save):
    chunk = Chunk().on_stack("jdk.MethodTrace", "A.outer:1", 100)
    for _ in range(2):
        chunk.on_stack("jdk.MethodTrace", "A.outer:5 A.between A.inner", 30)
    assert [(row["method"], row["self"], row["total"], row["calls"], row["avg_ns"])
            for row in ijen.view("tree", save(chunk), "--lines") if row["calls"]] == [
        ("inner", 60, 60, 2, 30), ("outer", 40, 40, 1, 100)]


def test_an_annotated_type_gets_a_profile_of_its_own(ijen, stacks, save):
    chunk = Chunk()
    chunk.declare_event("my.Send", [*INSTANT, f"topic {TEXT} @key", "size long @bytes @weight"],
                        profile="sends")
    path = save(chunk.on_stack("my.Send", "A.send", "orders", 30)
                .on_stack("my.Send", "A.send", "orders", 12))
    assert stacks(path) == stacks(path, "--profile", "sends") == {"A.send": 42}
    assert ijen.view("sites", path) == [{"topic": "orders", "site": "A.send", "weight": 42,
                                         "samples": 2}]
    assert "42 B" in ijen("report", path).stdout


def test_format_0_9_has_its_period_lines_and_threads(ijen, stacks, save):
    path = save(legacy_chunk(3), legacy_chunk(1))
    assert stacks(path, "--lines", "-t") == {"[main tid=44];Old.work:7": 4}
    assert weights(ijen, path) == {"Old.work": 20 * MS}


STACK = "java/lang/Thread.run:8 a.B.f:9"


@pytest.mark.parametrize("types, values, period", [
    ([("samples", "count"), ("cpu", "nanoseconds")], [3, 30 * MS], None),
    ([("cpu", "milliseconds")], [30], 10 * MS),
    ([("samples", "count")], [3], 10 * MS),
])
def test_pprof_cpu_time_in_each_of_its_spellings(ijen, stacks, save, types, values, period):
    path = save(pprof(types, {STACK: values}, period))
    assert stacks(path, "--lines", "-t") == {"[worker];java.lang.Thread.run:8;a.B.f:9": 3}
    assert weights(ijen, path) == {"a.B.f": 30 * MS}


def test_a_pprof_heap_profile_is_alloc_and_live(ijen, save):
    types = [(f"{kind}_{what}", unit) for kind in ("alloc", "inuse")
             for what, unit in (("objects", "count"), ("space", "bytes"))]
    path = save(pprof(types, {STACK: [10, 1000, 1, 100]}))
    assert [(row["bytes"], row["objects"]) for view in ("alloc", "live")
            for row in ijen.view(view, path)] == [(1000, 10), (100, 1)]
