"""`ps` and `doctor` tell the truth about a JVM without touching it."""

import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import machine
from support.control import NOBODY, assert_untouched, install


def row_of(ijen, process):
    return next((row for row in ijen.rows("ps") if row["pid"] == process.pid), None)


def test_ps_names_a_jvm_and_keeps_its_secrets(ijen, jdk, start_jvm):
    jvms = [start_jvm(jdk, "Obedient", "hunter2", options=["-Dpassword=hunter2", perfdata])
            for perfdata in ("-XX:+UsePerfData", "-XX:-UsePerfData")]
    for jvm in jvms:
        jvm.read_line("ready")
        row = row_of(ijen, jvm)
        assert (row["name"], row["state"]) == ("Obedient", "ready")
        assert_untouched(jvm)
    version = row_of(ijen, jvms[0])["version"]
    assert version.startswith("1.8" if jdk.version == 8 else str(jdk.version))
    assert version.startswith(row_of(ijen, jvms[1])["version"] or "")
    text, table = (ijen("ps", "--format", name).stdout for name in ("text", "csv"))
    assert re.search(rf"(?m)^ *{jvms[0].pid} .*Obedient", text)
    assert str(jvms[1].pid) in [row["pid"] for row in csv.DictReader(io.StringIO(table))]
    assert "hunter2" not in text + table


def test_ps_finds_the_name_behind_the_launchers_options(ijen, any_jdk, workloads, start_process,
                                                        tmp_path):
    (tmp_path / "arguments").write_text(f"--class-path\n'{workloads.classpath}'\nObedient")
    jvm = start_process([any_jdk.java, "-XX:-UsePerfData", "--add-opens",
                         "java.base/java.io=ALL-UNNAMED", "@arguments", "hunter2"])
    jvm.read_line("ready")
    assert row_of(ijen, jvm)["name"] == "Obedient"
    (tmp_path / "arguments").unlink()
    assert row_of(ijen, jvm)["name"] == "java"


def test_ps_shows_states_and_leaves_out_other_programs(ijen, target, start_process):
    recorded = target(ijen.agent_option("start,file=run.jfr"))
    assert row_of(ijen, recorded)["state"] == "recording"
    assert row_of(ijen, target("-XX:+DisableAttachMechanism"))["state"] == "no-attach"
    assert row_of(ijen, start_process(["cat"])) is None


def findings(text):
    return {topic: (verdict, words) for verdict, topic, words
            in re.findall(r"(?m)^(ok|limited|blocked) +(\S+(?: \S+)*)  +(.*)$", text)}


def test_doctor_agrees_with_what_can_be_recorded(ijen, target):
    jvm = target()
    found = findings(ijen("doctor", jvm.pid).stdout)
    assert_untouched(jvm)
    assert found["attach"][0] == found["JVM"][0] == found["CPU timer"][0] == "ok"
    for topic, event in (("perf events", "page-faults"), ("hardware counters", "cycles")):
        works = ijen("--gentle", "-d", "0.1", "-e", event, jvm.pid, status=None).returncode == 0
        assert (found[topic][0] == "ok") == works or "seccomp" in found[topic][1]
    assert "agent is loaded" in findings(ijen("doctor", jvm.pid).stdout)["attach"][1]


@pytest.mark.jdks(8, 25)
def test_doctor_speaks_of_each_source(ijen, jdk, target):
    found = findings(ijen("doctor", target(jdk=jdk).pid).stdout)
    assert found["alloc, live"][0] == found["I/O and malloc"][0] == "ok"
    assert ("TLAB" in found["alloc, live"][1]) == (jdk.version == 8)
    assert ("virtual threads" in found) == (jdk.version == 25)
    assert found["exceptions"][0] == "limited"


def test_doctor_names_what_blocks_attach(ijen, target):
    jvm = target("-XX:+DisableAttachMechanism")
    verdict, words = findings(ijen("doctor", jvm.pid, status=1).stdout)["attach"]
    assert verdict == "blocked" and "DisableAttachMechanism" in words
    assert_untouched(jvm)


def test_doctor_notices_a_stripped_jvm(ijen, any_jdk, target, tmp_path):
    (tmp_path / "lib" / "server").mkdir(parents=True)
    for path in (any_jdk.home / "lib").iterdir():
        if path.name != "server":
            (tmp_path / "lib" / path.name).symlink_to(path)
    (tmp_path / "conf").symlink_to(any_jdk.home / "conf")
    library = shutil.copy(any_jdk.home / "lib/server/libjvm.so", tmp_path / "lib/server")
    subprocess.run([machine.require_program("strip"), library], check=True)
    jvm = target(f"-XXaltjvm={tmp_path}/lib/server")
    verdict, words = findings(ijen("doctor", jvm.pid).stdout)["JVM symbols"]
    assert verdict == "limited" and "no .symtab" in words


def test_doctor_gives_an_ordinary_user_the_sysctl(ijen, public):
    result = subprocess.run([install(ijen, public), "doctor"], capture_output=True, text=True,
                            **NOBODY)
    found = findings(result.stdout)
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    assert result.returncode == 0 and found["agent"][0] == "ok"
    assert paranoid < 2 or found["kernel frames"][0] == "limited"
    assert paranoid < 2 or "kernel.perf_event_paranoid=1" in found["kernel symbols"][1]
