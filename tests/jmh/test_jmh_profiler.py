"""The JMH profiler, called by tests/workloads/jmh/Harness.java in the order in which JMH calls."""

import os
import shutil
import subprocess
import zipfile

import pytest

from support import machine
from support.process import fail_on_jvm_crash

JAR = machine.BUILD / "lib" / "ijen.jar"
HARNESS = machine.BUILD / "workloads" / "jmh"
MEASURED_NS = 2 * 150e6  # In each fork.


@pytest.fixture
def harness(workloads, tmp_path):
    def run(jdk, options, *ids, warm_up_forks=0, forks=0, jar=JAR, path="/usr/bin", status=0):
        result = subprocess.run(
            [jdk.java, f"-Djava.io.tmpdir={tmp_path}", "-cp", f"{HARNESS}:{jar}", "Harness",
             options, str(warm_up_forks), str(forks), *ids],
            cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True, text=True,
            timeout=120)
        fail_on_jvm_crash(tmp_path)
        assert result.returncode == status, result.stdout + result.stderr
        return result
    return run


def totals(ijen, *arguments):
    return {row["method"]: row["total"] for row in ijen.view("methods", *arguments)
            if row["class"] == "Harness"}


@pytest.mark.jdks(8, 25)
def test_forks_are_joined_without_any_warm_up(ijen, jdk, harness, tmp_path):
    name = "a.B.c-Throughput-text-x%2Cy%25p"  # JMH's spelling of the parameter `x,y%p`.
    result = harness(jdk, "interval=2ms;top=3;output=collapsed", name, warm_up_forks=1, forks=2)

    assert sorted(os.listdir(tmp_path)) == ["ijen-jmh"]
    assert sorted(os.listdir(tmp_path / "ijen-jmh")) == [f"{name}.collapsed", f"{name}.jfr"]
    file = tmp_path / "ijen-jmh" / f"{name}.jfr"
    found = totals(ijen, file)
    assert "warmUp" not in found
    assert found["measure"] == pytest.approx(2 * MEASURED_NS, rel=0.15)
    assert result.stdout.count(f"Wrote {file}") == 1 and "Harness.spin" in result.stdout
    assert "WARNING" not in result.stderr
    quality = ijen.quality(file)
    assert not quality.get("probes_classes_retransformed") and quality["samples_coarse"] == 0


def test_without_forks_each_benchmark_has_its_file(ijen, any_jdk, harness, tmp_path):
    long_ids = ["p" * 300 + "1", "p" * 300 + "2"]
    harness(any_jdk, "dir=out/put,interval=2ms", "throws", *long_ids)

    files = list((tmp_path / "out" / "put").iterdir())
    assert len(files) == 2
    for file in files:
        found = totals(ijen, file)
        assert "warmUp" not in found
        assert found["measure"] == pytest.approx(MEASURED_NS, rel=0.15)


def test_a_shaded_jar_finds_the_command_on_the_path(ijen, any_jdk, harness, tmp_path):
    jar = shutil.copy(JAR, tmp_path / "benchmarks.jar")
    assert "cannot find the command" in harness(any_jdk, "", "b", jar=jar, status=1).stderr

    result = harness(any_jdk, "event=alloc;exclude=*.nothing", "b", forks=1, jar=jar,
                     path=str(ijen.path.parent))
    assert "Harness.spin" in result.stdout
    assert ijen.view("alloc", tmp_path / "ijen-jmh" / "b.jfr")[0]["class"] == "long[]"
    assert ijen.view("methods", tmp_path / "ijen-jmh" / "b.jfr", "--profile", "cpu") == []


@pytest.mark.parametrize("options, message", [
    ("help", "dir=FOLDER"), ("file=a.jfr", "dir= is the folder"), ("top=0", "a number of methods"),
    ("output=pdf", "choose from html"), ("dir=/dev/null/a", "not a folder"),
    ("ijen=absent", "no such program"), ("event=cpux", "cpux"), ("dir=", "not a folder"),
])
def test_a_wrong_option_is_refused_before_the_warm_up(any_jdk, harness, options, message):
    result = harness(any_jdk, options, "b", forks=1, status=1)
    assert message in result.stderr and result.stdout == ""


def test_a_default_folder_that_cannot_be_made_is_refused(any_jdk, harness, tmp_path):
    (tmp_path / "ijen-jmh").touch()
    result = harness(any_jdk, "", "b", forks=1, status=1)
    assert "add dir=FOLDER" in result.stderr and result.stdout == ""


def test_the_jar_has_none_of_jmh_and_is_still_a_module(any_jdk):
    with zipfile.ZipFile(JAR) as jar:
        assert {name.split("/")[0] for name in jar.namelist()} == {"META-INF", "ijen"}
    subprocess.run([any_jdk.java, "-p", JAR, "--add-modules", "ijen", "-version"], check=True)
