"""The selection, and the core views, on recordings with known stacks."""

import json

import pytest

from support.made_files import Chunk

MS = 10**6
WORKER = ("worker-7", 77)


@pytest.fixture
def shop(save):
    return save(Chunk().settings(period="10 ms")
                .samples("a/Main.run:1 a/Cart.add:10 java/util/List.grow:5", 4, at=1)
                .samples("a/Main.run:1 a/Cart.add:11", 2, at=3)
                .samples("a/Main.run:2 a/Tree.walk:20 a/Tree.walk:21 java/util/List.grow:5", 1,
                         at=8, thread=WORKER))


ADD_GROW = "a.Main.run;a.Cart.add;java.util.List.grow"
ADD = "a.Main.run;a.Cart.add"
WALK = "a.Main.run;a.Tree.walk;a.Tree.walk;java.util.List.grow"
COUNTS = {ADD_GROW: 4, ADD: 2, WALK: 1}


def test_methods_count_a_recursion_once(ijen, shop):
    rows = {row.pop("method"): row for row in ijen.view("methods", shop)}
    assert list(rows)[0] == "grow"
    assert rows["add"] == {"class": "a.Cart", "self": 20 * MS, "total": 60 * MS,
                           "self_samples": 2, "total_samples": 6}
    assert (rows["walk"]["self"], rows["walk"]["total_samples"]) == (0, 1)


def test_lines_tell_a_methods_lines_apart(ijen, shop):
    assert [(row["line"], row["self_samples"], row["total_samples"])
            for row in ijen.view("lines", shop) if row["method"] == "add"] == [
        (11, 2, 2), (10, 0, 4)]


def test_the_tree_is_in_preorder_with_the_heaviest_first(ijen, shop):
    assert [(row["depth"], row["method"], row["self"] // MS, row["total"] // MS)
            for row in ijen.view("tree", shop)] == [
        (0, "run", 0, 70), (1, "add", 20, 60), (2, "grow", 40, 40),
        (1, "walk", 0, 10), (2, "walk", 0, 10), (3, "grow", 10, 10)]


def test_threads_have_null_for_what_was_not_measured(ijen, shop):
    assert [(row["thread"], row["cpu_ns"], row["wall_ns"], row["blocked_ns"], row["alloc_bytes"])
            for row in ijen.view("threads", shop)] == [("main", 60 * MS, None, None, None),
                                                       ("worker-7", 10 * MS, None, None, None)]


@pytest.mark.parametrize("options, kept", [
    ([], [ADD_GROW, ADD, WALK]),
    (["--from", "2s"], [ADD, WALK]),
    (["--to", "3"], [ADD_GROW]),
    (["--from", "3s", "--to", "3001ms"], [ADD]),
    (["--from", "-5s"], [WALK]),
    (["--from", "15:05:02", "--to", "15:05:07.5"], [ADD]),
    (["--to", "14:05:02Z"], [ADD_GROW]),
    (["--from", "2026-03-01T09:05:02-05:00", "--to", "2026-03-01 15:05:04"], [ADD]),
    (["--from", "2026-03-01", "--to", "2026-03-02"], [ADD_GROW, ADD, WALK]),
    (["--from", "2026-03-02"], []),
    (["--thread", "worker-*"], [WALK]),
    (["--thread", "77", "--thread", "nobody"], [WALK]),
    (["-I", "*.grow"], [ADD_GROW, WALK]),
    (["-I", "java/util/*", "-X", "Tree.walk"], [ADD_GROW]),
    (["-I", "add", "-I", "walk"], [ADD_GROW, ADD, WALK]),
    (["-I", "art.add"], []),
    (["--event", "ExecutionSample"], [ADD_GROW, ADD, WALK]),
    (["--endpoint", "GET /"], []),
], ids=lambda value: " ".join(value)[:40])
def test_a_selection_keeps_the_same_samples_in_every_view(ijen, stacks, shop, options, kept):
    zone = {"TZ": "CET-1"}
    assert stacks(shop, *options, env=zone) == {stack: COUNTS[stack] for stack in kept}
    events = ijen.view("events", shop, *options, env=zone)
    assert (sum(row["count"] for row in events if row["type"] == "jdk.ExecutionSample")
            == sum(COUNTS[stack] for stack in kept))


@pytest.mark.parametrize("options, shown", [
    (["--reverse", "-X", "*.grow"], {"a.Cart.add;a.Main.run": 2}),
    (["--lines", "-X", "*.grow"], {"a.Main.run:1;a.Cart.add:11": 2}),
    (["-t", "--reverse", "--from", "5s"],
     {"[worker-7 tid=77];java.util.List.grow;a.Tree.walk;a.Tree.walk;a.Main.run": 1}),
    (["--callers", "Cart.add"], {"a.Cart.add;a.Main.run": 6}),
    (["--callers", "walk"], {"a.Tree.walk;a.Tree.walk;a.Main.run": 1}),
    (["--callees", "a.Cart.add"], {"a.Cart.add": 2, "a.Cart.add;java.util.List.grow": 4}),
])
def test_stacks_are_shaped_as_asked(stacks, shop, options, shown):
    assert stacks(shop, *options) == shown


def test_names_are_shown_as_their_languages_write_them(stacks, save):
    path = save(Chunk()
                .samples([("a/B", "f", "(I[Ljava/lang/String;)V")])
                .samples([("a/B", "f", "()V")])
                .samples([("a/B$$Lambda$14/0x0000000800c03000", "run", "()V")])
                .samples([("a/B$$Lambda+0x00007f8177090218.543846639", "run", "()V")])
                .samples([("libjvm.so", "_ZN7Compile8OptimizeEi", "()L;")]))
    assert stacks(path) == {"a.B.f": 2, "a.B$$Lambda.run": 2, "Compile::Optimize": 1}
    assert stacks(path, "--signatures") == {"a.B.f(int, String[])": 1, "a.B.f()": 1,
                                            "a.B$$Lambda.run()": 2, "Compile::Optimize(int)": 1}


def test_a_cut_stack_and_a_missing_one_are_named(stacks, save):
    chunk = Chunk()
    chunk.event("jdk.ExecutionSample", 1, 0, chunk.stack("A.deep", truncated=True), None)
    chunk.event("jdk.ExecutionSample", 1, 0, 0, None)
    assert stacks(save(chunk)) == {"[truncated];A.deep": 1, "[no stack]": 1}


def test_recorders_with_their_own_clocks_and_ids_share_one_timeline(ijen, stacks, save):
    first = Chunk(0, 20, ticks_per_second=2_400_000_000, start_ticks=2**62)
    second = Chunk(5, 10, ticks_per_second=1000, start_ticks=-3000, first_id=13)
    paths = [save(second.samples("B.at9", at=4).samples("B.at14", at=9)),
             save(first.samples("A.at2", at=2).samples("A.at10", at=10))]
    assert stacks(*paths, "--from", "8s", "--to", "11s") == {"B.at9": 1, "A.at10": 1}
    times = [row["values"]["startTime"] for row in ijen.rows("print", *paths)]
    assert [round((time - min(times)) / 10**9) for time in times] == [7, 12, 0, 8]


def test_a_time_of_day_finds_the_day_across_midnight(stacks, save):
    path = save(Chunk(seconds=12 * 3600).samples("A.today").samples("A.tomorrow", at=11 * 3600))
    assert stacks(path, "--from", "00:30", env={"TZ": "UTC"}) == {"A.tomorrow": 1}


def test_a_missing_profile_gives_no_rows_and_says_what_there_is(ijen, shop):
    result = ijen("view", "methods", shop, "--profile", "alloc", "--format", "json")
    assert json.loads(result.stdout) == {"rows": []}
    assert "no alloc samples; it has the profiles: cpu" in result.stderr


@pytest.mark.parametrize("arguments, cure", [
    (["methods", "--profile", "aloc"], "did you mean 'alloc'"),
    (["methods", "--event", "no.Such"], "ijen view events"),
    (["methods", "--from", "yesterday"], "write an offset"),
    (["methods", "--from", "2026-02-30"], "write an offset"),
    (["methods", "--from", "5s", "--to", "1s"], "later than --to"),
    (["methods", "--format", "xml"], "text, csv or json"),
    (["methods", "--limit", "-1"], "whole number"),
    (["methods", "--revers=1"], "--revers"),
    (["metods"], "did you mean 'methods'"),
    (["alloc", "--profile", "cpu"], "view sites"),
])
def test_wrong_usage_names_the_cure(ijen, shop, arguments, cure):
    result = ijen("view", *arguments, shop, status=2)
    assert cure in result.stderr and not result.stdout


def test_the_events_of_a_profile_are_the_types_that_feed_it(ijen, save):
    path = save(Chunk().settings(period="10 ms").samples("A.f", 2))
    assert ijen.view("events", path, "--profile", "cpu") \
        == [{"type": "jdk.ExecutionSample", "count": 2}]
