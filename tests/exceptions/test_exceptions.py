"""`exceptions` against Throws.java, which makes known numbers of them."""

import collections
import subprocess
from types import SimpleNamespace

import pytest

FEW = {("java.io.IOException", "Throws.withCause"),
       ("java.lang.AssertionError", "Throws.withCause"),
       ("java.lang.IllegalArgumentException", "Throws$Picky.<init>"),
       ("java.lang.ArithmeticException", "Throws.divide")}
THREADS, ROUNDS = 3, 700_000
EXACT = "-XX:-OmitStackTraceInFastThrow"


def play(jvm, *scenes):
    for scene in scenes:
        jvm.send(scene)
        jvm.read_line("done")


def counts_in(ijen, *arguments):
    rows = ijen.view("exceptions", *arguments)
    return {(row["class"], row["site"]): row["count"] for row in rows}


def by_class(counts):
    sums = collections.Counter()
    for (name, _), count in counts.items():
        sums[name] += count
    return sums


@pytest.fixture(scope="module")
def attached(jdk, ijen, workloads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exceptions")
    run = SimpleNamespace(**{name: folder / f"{name}.jfr" for name in ("calm", "storm", "again")})
    with workloads.start(jdk, "Throws", cwd=folder, options=[EXACT]) as jvm:
        jvm.read_line("ready")
        play(jvm, "few 500", "storm 1 7000")
        ijen("start", "-e", "exceptions", jvm.pid)
        play(jvm, "few 300")
        ijen("dump", "-f", run.calm, jvm.pid)
        play(jvm, f"storm {THREADS} {ROUNDS}")
        ijen("stop", "-f", run.storm, jvm.pid)
        play(jvm, "few 100")
        ijen("start", "-e", "exceptions", jvm.pid)
        play(jvm, "few 5", "scatter 400000")
        ijen("stop", "-f", run.again, jvm.pid)
        assert {line.split()[0] for line in jvm.stdout.splitlines()} == {"ready", "done"}
    return run


def test_exact_by_site_at_a_low_rate(ijen, attached):
    assert counts_in(ijen, attached.calm, "--thread", "main") == dict.fromkeys(FEW, 300)


def test_exact_by_class_in_a_storm_which_hides_no_other_class(ijen, attached):
    counts = counts_in(ijen, attached.storm)
    assert by_class(counts)["Throws$Quick"] == 4 * THREADS * ROUNDS
    assert counts["Throws$Rare", "Throws.rarely"] == 7 * THREADS
    assert {site for name, site in counts if name == "Throws$Quick"} == {"Throws.often",
                                                                         "Throws.seldom"}
    share = counts["Throws$Quick", "Throws.seldom"] / by_class(counts)["Throws$Quick"]
    assert share == pytest.approx(0.25, abs=0.2)
    assert attached.storm.stat().st_size < 100_000


def test_exact_and_small_with_ever_new_stacks_in_a_second_recording(ijen, attached):
    sums = by_class(counts_in(ijen, attached.again))
    assert (sums["Throws$Scattered"], sums["java.io.IOException"]) == (400_000, 5)
    assert attached.again.stat().st_size < 900_000


def test_the_first_after_a_pause_does_not_stand_for_a_storm(any_jdk, ijen, start_jvm, tmp_path):
    jvm = start_jvm(any_jdk, "Throws")
    jvm.read_line("ready")
    ijen("start", "-e", "exceptions", jvm.pid)
    play(jvm, "pauses 3")
    ijen("stop", "-f", tmp_path / "r.jfr", jvm.pid)
    assert counts_in(ijen, tmp_path / "r.jfr").get(("Throws$Quick", "Throws.seldom"), 0) <= 3


def test_the_default_set_counts_a_storm_with_its_fewer_stacks(any_jdk, ijen, start_jvm, tmp_path):
    jvm = start_jvm(any_jdk, "Throws")
    jvm.read_line("ready")
    ijen("start", "--set", "jvm#enabled=false", jvm.pid)
    play(jvm, *[f"storm {THREADS} {ROUNDS}"] * 3)
    ijen("stop", "-f", tmp_path / "r.jfr", jvm.pid)
    counts = counts_in(ijen, tmp_path / "r.jfr")
    assert by_class(counts)["Throws$Quick"] == 12 * THREADS * ROUNDS
    assert counts["Throws$Rare", "Throws.rarely"] == 21 * THREADS
    share = counts["Throws$Quick", "Throws.seldom"] / by_class(counts)["Throws$Quick"]
    assert share == pytest.approx(0.25, abs=0.2)


def test_stacks_end_where_the_exception_was_made(ijen, attached):
    folded = ijen("convert", attached.storm, "--profile", "exceptions", "-o", "collapsed",
                  "-I", "Throws.*").stdout
    tops = {tuple(line.rsplit(" ", 1)[0].split(";")[:-3:-1]) for line in folded.splitlines()}
    assert tops >= FEW | {("Throws$Quick", "Throws.often"), ("Throws$Rare", "Throws.rarely")}
    assert "ijen" not in folded and "Base.<init>" not in folded


@pytest.mark.jdks(8, 25)
def test_at_launch_and_what_cannot_be_seen(jdk, ijen, start_jvm, tmp_path):
    file = tmp_path / "r.jfr"
    agent = ijen.agent_option(f"start,event=exceptions,file={file}")
    jvm = start_jvm(jdk, "Throws", options=[agent])
    play(jvm, "few 20", "plain 30000")
    ijen("stop", jvm.pid)
    counts = counts_in(ijen, file)
    assert {key: counts[key] for key in FEW} == dict.fromkeys(FEW, 20)
    assert counts["java.lang.IllegalStateException", "Throws.play"] == 30000
    assert "-XX:-OmitStackTraceInFastThrow" in ijen.quality(file)["exceptions"]


def test_gentle_leaves_them_out_and_says_so(any_jdk, ijen, start_jvm, tmp_path):
    jvm = start_jvm(any_jdk, "Throws")
    jvm.read_line("ready")
    told = ijen("start", "--gentle", "-e", "cpu,exceptions", jvm.pid).stderr
    play(jvm, "few 5")
    ijen("stop", "-f", tmp_path / "r.jfr", jvm.pid)
    assert "exceptions is not recorded" in told and "--gentle" in told
    assert not counts_in(ijen, tmp_path / "r.jfr")
    shown = ijen("view", "exceptions", tmp_path / "r.jfr")
    assert "--gentle" in shown.stdout + shown.stderr


@pytest.mark.jdks(25)
def test_repeated_recordings_stop_leaving_versions_of_throwable(ijen, jdk, start_jvm, tmp_path):
    def jcmd(*command):
        return subprocess.run([jdk.tool("jcmd"), str(jvm.pid), *command], check=True,
                              capture_output=True, text=True).stdout

    def record_and_count():
        ijen("start", "-e", "exceptions", jvm.pid)
        play(jvm, "few 300")
        ijen("stop", "-f", tmp_path / "run.jfr", jvm.pid)
        assert counts_in(ijen, tmp_path / "run.jfr", "--thread", "main") == dict.fromkeys(FEW, 300)
        play(jvm, "few 300")

    def versions_after(recordings):
        for _ in range(recordings):
            record_and_count()
        return jcmd("Compiler.codelist").count("Throwable.fillInStackTrace(I)")

    jvm = start_jvm(jdk, "Throws", options=[EXACT])
    jvm.read_line("ready")
    assert 1 < versions_after(9) == versions_after(3)
    # The JDK's recorder retransforms Throwable, which takes out the probe that stayed.
    jcmd("JFR.start", "method-timing=java.lang.Throwable::toString")
    record_and_count()
