"""`ijen diff` finds real changes, and does not take noise for one."""

import collections
import csv
import io
import random
import re
import shutil
from xml.etree import ElementTree

import pytest

from support.machine import corpus_files

BEFORE = {"a.Main.main;a.Cart.total": 2000, "a.Main.main;a.Tax.rate": 3600,
          "a.Main.main;a.Log.write": 2400, "a.Main.main;a.Old.cache": 2000}
# Three times as long.
AFTER = {"a.Main.main;a.Cart.total": 15000, "a.Main.main;a.Tax.rate": 4800,
         "a.Main.main;a.Log.write": 7500, "a.Main.main;a.New.retry": 2700}


@pytest.fixture
def files(tmp_path):
    def write(*profiles):
        paths = [tmp_path / f"{number}.collapsed" for number in range(len(profiles))]
        for path, stacks in zip(paths, profiles):
            path.write_text("".join(f"{stack} {count}\n" for stack, count in stacks.items()))
        return paths
    return write


def by_method(rows):
    return {row["method"]: row for row in rows}


def test_shares_are_compared_whatever_the_length(ijen, files):
    rows = ijen.rows("diff", *files(BEFORE, AFTER))
    assert [(row["method"], row["verdict"], row["significant"]) for row in rows] == [
        ("total", "grew", True), ("cache", "gone", True), ("rate", "shrank", True),
        ("retry", "new", True), ("write", "noise", False), ("main", "noise", False)]
    assert rows[0].items() >= {
        "class": "a.Cart", "self_before": 2000, "self_after": 15000, "self_share_before": 0.2,
        "self_share_after": 0.5, "self_change": 0.3, "total_change": 0.3}.items()
    assert rows[-1]["total_share_after"] == 1


def test_text_marks_what_exceeds_the_noise(ijen, files):
    text = ijen("diff", *files(BEFORE, AFTER)).stdout
    assert re.search(r"grew +20.0% -> 50.0% +\+30.0\* .* a.Cart.total\n", text)
    assert re.search(r"noise +24.0% -> 25.0% +\+1.0 .* a.Log.write\n", text)
    assert "No change exceeds the noise" in ijen("diff", *files(BEFORE, BEFORE)).stdout


def test_a_recursion_counts_once(ijen, files):
    rows = ijen.rows("diff", *files({"f;g;f;f": 3, "g": 1}, {"g": 1}))
    assert by_method(rows)["f"].items() >= {"total_before": 3, "self_before": 3}.items()


@pytest.mark.parametrize("percent, status", [("0", 3), ("29.9", 3), ("10%", 3), ("30", 0)])
def test_the_threshold_is_in_points_of_the_whole(ijen, files, percent, status):
    result = ijen("diff", *files(BEFORE, AFTER), "--fail-above", percent, status=status)
    assert ("a.Cart.total grew from 20.0% to 50.0%" in result.stderr) == (status == 3)
    assert "a.Old.cache" in result.stdout


def test_growth_spread_over_many_callees_is_found_in_their_caller(ijen, files):
    def run(each):
        return {"main;other": 8000, **{f"main;feature;part{n}": each for n in range(200)}}
    result = ijen("diff", *files(run(10), run(40)), "--fail-above", 10, status=3)
    assert "feature grew from 20.0% to 50.0% with its callees" in result.stderr


def test_the_graph_is_written_even_when_the_threshold_is_crossed(ijen, files, tmp_path):
    ijen("diff", *files(BEFORE, AFTER), "--fail-above", 5, "-f", tmp_path / "d.svg", status=3)
    titles = [title.text for title in ElementTree.parse(tmp_path / "d.svg").findall(".//{*}title")]
    assert [title.split(",")[0] for title in titles[2:]] == [
        "a.Cart.total (Grew: 20.00% to 50.00%", "a.Tax.rate (Shrank: 36.00% to 16.00%",
        "a.Log.write (Within noise: 24.00% to 25.00%", "a.Old.cache (Gone: 20.00% to 0.00%",
        "a.New.retry (New: 0.00% to 9.00%"]


@pytest.mark.parametrize("sizes", [(300, 300), (200, 20000), (20000, 200), (5000, 5000)])
def test_draws_from_one_profile_of_many_methods_show_no_change(ijen, files, sizes):
    draw = random.Random(1)
    stacks = [f"main;part{n % 40};method{n}" for n in range(2000)]
    weights = [1 / (n + 1) for n in range(2000)]
    for _ in range(10):
        runs = [collections.Counter(draw.choices(stacks, weights, k=size)) for size in sizes]
        assert not [row for row in ijen.rows("diff", *files(*runs)) if row["significant"]]


@pytest.mark.parametrize("kind, stub, points, status", [
    ("j", "memcpy", 6, 3), ("i", "memcpy", 6, 0), ("i", "memcpy", 10, 3),
    ("i", "a.A.copy_[j]", 10, 0), ("1", "memcpy", 10, 0), ("1", "memcpy", 14, 3)])
def test_the_margin_follows_how_surely_the_code_is_placed(ijen, files, kind, stub, points, status):
    def run(percent):
        return {"a.A.loop_[j]": 1000 * (100 - percent), f"a.A.loop_[j];{stub}": 1,
                f"a.A.loop_[j];a.A.step_[{kind}]": 1000 * percent}
    ijen("diff", *files(run(45), run(45 + points)), "--fail-above", 5, status=status)


@pytest.mark.parametrize("caller, is_significant", [("j", True), ("1", False)])
def test_a_stub_drifts_with_the_code_that_calls_it(ijen, files, caller, is_significant):
    def run(percent):
        return {"a.A.rest_[j]": 1000 * (100 - percent),
                f"a.A.fill_[{caller}];new_array": 1000 * percent}
    rows = by_method(ijen.rows("diff", *files(run(45), run(53))))
    assert rows["new_array"]["significant"] == is_significant


@pytest.mark.parametrize("warmup, name", [
    ("start_thread;CompileBroker::compiler_thread_loop;Compile::Compile", "the JIT compiler"),
    ("main;work;asm_exc_page_fault_[k];clear_page_[k]", "page faults")])
def test_warm_up_is_left_out_and_stated(ijen, files, warmup, name):
    runs = files({"main;rest": 3000, "main;work": 3000, warmup: 4000},
                 {"main;rest": 9500, "main;work": 9500, warmup: 1000})
    assert f"{name} (40.0% before, 5.0% after)" in ijen("diff", *runs, "--fail-above", 0).stdout
    ijen("diff", *runs, "--fail-above", 5, "--with-warmup", status=3)


def test_for_equal_work_a_speed_up_of_one_method_blames_no_other(ijen, files):
    runs = files({"main;tuned": 5000, "main;rest": 5000}, {"main;tuned": 500, "main;rest": 5000})
    rows = by_method(ijen.rows("diff", *runs, "--normalize", "none", "--fail-above", 0))
    assert (rows["tuned"]["self_change"], rows["rest"]["self_change"]) == (-0.45, 0)


def test_the_selection_applies_to_both_sides(ijen, files):
    rows = by_method(ijen.rows("diff", *files(BEFORE, AFTER), "-X", "*Cart*"))
    assert "total" not in rows
    assert (rows["write"]["self_share_before"], rows["write"]["self_share_after"]) == (0.3, 0.5)


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(ijen, files):
    runs = files({'=1+1,"x"': 100, "\x1b[2Jwipe": 1}, {'=1+1,"x"': 1, "\x1b[2Jwipe": 100})
    rows = list(csv.DictReader(io.StringIO(ijen("diff", *runs, "--format", "csv").stdout)))
    formula = next(row for row in rows if '1+1,"x"' in row["method"])
    assert not formula["method"].startswith("=") and float(formula["self_change"]) < 0
    result = ijen("diff", *runs, "--fail-above", 1, status=3)
    assert "wipe" in result.stderr and "\x1b" not in result.stdout + result.stderr


@pytest.mark.parametrize("options, status, message", [
    (["--fail-above", "lots"], 2, "takes a percentage"),
    (["--fail-above", "-1"], 2, "takes a percentage"),
    (["--fail-above", "nan"], 2, "takes a percentage"),
    (["--normalize", "length"], 2, "share, time or none"),
    (["--normalize", "time"], 1, "does not say how long it lasted"),
    (["-f", "out.pprof"], 2, "text csv json html svg"),
    (["third.jfr"], 2, "name two recordings"),
    (["-I", "*Old*"], 1, "1.collapsed has no"),
    (["-I", "*New*"], 1, "0.collapsed has no samples"),
])
def test_bad_requests_name_the_cause(ijen, files, options, status, message):
    assert message in ijen("diff", *files(BEFORE, AFTER), *options, status=status).stderr


@pytest.mark.parametrize("path", [*corpus_files("jfr"), *corpus_files("pprof")])
def test_a_foreign_recording_does_not_differ_from_itself(ijen, path):
    result = ijen("diff", path, path, "--fail-above", 0, "--format", "csv", status=None)
    assert result.returncode == 0 or "has no samples to compare" in result.stderr, result.stderr
    for row in csv.DictReader(io.StringIO(result.stdout)):
        assert (row["verdict"], row["total_change"]) == ("noise", "0")


@pytest.fixture(scope="module")
def real_runs(ijen, any_jdk, workloads, tmp_path_factory):
    def record(name, milliseconds, speed):
        path = tmp_path_factory.mktemp("runs") / f"{name}.jfr"
        ijen("record", "-e", "cpu", "-i", "2ms", "-f", path, "--", *workloads.command(
            any_jdk, "Regressing", milliseconds, speed, options=["-Xmx32m", "-XX:+UseSerialGC"]))
        return path
    return record("one", 3000, "fast"), record("two", 5000, "fast"), record("slow", 2000, "slow")


def test_two_runs_of_one_program_pass(ijen, real_runs):
    first, second, _ = real_runs
    ijen("diff", first, second, "--fail-above", 5)
    ijen("diff", second, first, "--fail-above", 5)


def test_a_real_regression_fails_and_is_named(ijen, real_runs):
    first, _, slow = real_runs
    assert "Regressing.lookUp grew" in ijen("diff", first, slow, "--fail-above", 5, status=3).stderr


def test_per_second_costs_take_each_length_into_account(ijen, real_runs):
    runs = real_runs[:2]
    main = next(row for row in ijen.rows("diff", *runs, "--normalize", "time")
                if (row["class"], row["method"]) == ("Regressing", "main"))
    before_ns, after_ns = (ijen.quality(run)["duration_ns"] for run in runs)
    assert main["total_share_after"] / main["total_share_before"] == pytest.approx(
        (main["total_after"] / after_ns) / (main["total_before"] / before_ns))


def test_the_time_between_a_folders_runs_does_not_count(ijen, real_runs, tmp_path):
    first, _, last = real_runs
    for run in (first, last):
        shutil.copy(run, tmp_path)
    row = max(ijen.rows("diff", first, tmp_path, "--normalize", "time"),
              key=lambda row: row["total_before"])
    first_ns, last_ns = (ijen.quality(run)["duration_ns"] for run in (first, last))
    assert row["total_share_after"] / row["total_share_before"] == pytest.approx(
        (row["total_after"] / (first_ns + last_ns)) / (row["total_before"] / first_ns))


def test_threads_match_by_name_though_their_ids_differ(ijen, real_runs):
    picture = ijen("diff", *real_runs[:2], "-t", "-o", "svg").stdout
    assert len(re.findall(r"<title>\[main\] \(Within noise", picture)) == 1
