"""The agent in a JVM on glibc 2.17, and on musl."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import machine
from support.boxes import QUICK, Box, boxed, count_events, image
from support.control import install
from tools import jdks, old_glibc

MUSL_AGENTS = "lib/ijen/linux-musl-*/libijen.so"
EVERYTHING = ("-e", "all", "-i", "2ms", "--wall", "10ms", "--nativemem", "64k")


def assert_has_everything(ijen, box, path):
    box.assert_recorded(path)

    def stacks(profile, *more):
        lines = ijen("convert", path, "-o", "collapsed", "--profile", profile, *more).stdout
        return [line.rsplit(" ", 1) for line in lines.splitlines()]

    cpu, wall = stacks("cpu"), stacks("wall", "--idle")
    broken = [row for row in cpu if "[walk failed" in row[0] or "[unreadable" in row[0]]
    assert sum(int(n) for _, n in broken) <= 2 + 0.02 * sum(int(n) for _, n in cpu), broken
    assert not [stack for stack, _ in wall if "no unwind rule" in stack and "JLI_" not in stack]
    assert any(re.search(r"Boxed.rest;.*\[sleep\]", stack) for stack, _ in wall)
    assert any(re.search(r"^Boxed.main;.*readBytes;\[io\]", stack) for stack, _ in wall)
    assert any("Boxed.allocate" in stack for stack, _ in stacks("alloc"))
    assert any("Java_Boxed_spin" in stack for stack, _ in stacks("nativemem"))
    assert count_events(path, "jdk.JVMInformation") >= 1


def record_everything(ijen, pid, path):
    """The JDK's recorder takes a while to set up, and has delivered by the end of a second try."""
    ijen(*QUICK, "-e", "cpu,jvm", "-f", path, pid)
    ijen(*EVERYTHING, "-d", "1.5", "-f", path, pid)


@pytest.mark.parametrize("version", [pytest.param(8, marks=pytest.mark.soak), 25])
def test_glibc_2_17(yard, start_box, version):
    libraries = old_glibc.find() or machine.missing(f"glibc 2.17. {old_glibc.HOW_TO_GET}")
    jdk = machine.require_jdk(version)
    box = start_box(["bwrap", "--unshare-all", *image(yard, jdk, libraries=()), "--ro-bind",
                     libraries, "/lib64", "--tmpfs", "/tmp", "--remount-ro", "/", *boxed(jdk)])
    assert set(re.findall(r"/lib64/(lib[cm]\b\S*)", Path(f"/proc/{box.pid}/maps").read_text())) == {
        "libc-2.17.so", "libm-2.17.so"}
    record_everything(yard.ijen(), box.pid, yard.out / "run.jfr")
    assert_has_everything(yard.ijen(), box, yard.out / "run.jfr")
    box.assert_as_before()


def test_the_agent_runs_its_converter_on_glibc_2_17(yard):
    """That posix_spawn is stricter. `ijen` needs a newer glibc, so a static program stands in."""
    libraries = old_glibc.find() or machine.missing(f"glibc 2.17. {old_glibc.HOW_TO_GET}")
    jdk = machine.require_jdk(25)
    shutil.copy(machine.BUILD / "lib" / "libijen.so", yard.app)
    subprocess.run([machine.require_program("musl-gcc"), "-static", "-xc", "-", "-o",
                    yard.app / "ijen"], text=True, check=True,
                   input="#include <stdio.h>\nint main(int n, char **words) { puts(words[1]); }")
    result = subprocess.run(
        ["bwrap", "--unshare-all", *image(yard, jdk, libraries=()), "--ro-bind", libraries,
         "/lib64", "--tmpfs", "/tmp", "--bind", yard.out, "/out", jdk.java.resolve(),
         "-agentpath:/app/libijen.so=start,event=cpu,file=/out/run.collapsed", "-version"],
        capture_output=True, text=True, timeout=60, check=True)
    assert "ijen:" not in result.stderr
    assert (yard.out / "run.collapsed").read_text() == "convert\n"


@pytest.fixture(scope="module", params=[pytest.param(8, marks=pytest.mark.soak), 25])
def musl_jdk(request, tmp_path_factory):
    """Links to a JDK's files, with a `java` of musl's."""
    machine.require_program("musl-gcc")
    home = tmp_path_factory.mktemp("musl") / "jdk"
    subprocess.run(["cp", "-as", machine.require_jdk(request.param).home, home], check=True)
    (home / "bin" / "java").unlink()
    shutil.copy(machine.BUILD / "tools" / "musl-java", home / "bin" / "java")
    shutil.copy(machine.BUILD / "tools" / "ld-linux-x86-64.so.2", home / "bin")
    return jdks.Jdk(request.param, home)


def agents_in(pid):
    return set(re.findall(r"/\S*libijen\S*\.so", Path(f"/proc/{pid}/maps").read_text()))


def test_a_jvm_on_musl_gets_the_agent_for_it(ijen, musl_jdk, start_jvm, tmp_path):
    box = Box(start_jvm(musl_jdk, "Boxed"))
    without = install(ijen, tmp_path / "without")
    for command in ([*QUICK], ["doctor"]):
        result = subprocess.run([without, *command, str(box.pid)], capture_output=True, text=True)
        assert result.returncode == 1
        assert re.search("agent for musl.*`make agent-musl`", result.stdout + result.stderr)
    assert not agents_in(box.pid)
    record_everything(ijen, box.pid, tmp_path / "run.jfr")
    assert agents_in(box.pid) == {str(path.resolve()) for path in machine.BUILD.glob(MUSL_AGENTS)}
    assert_has_everything(ijen, box, tmp_path / "run.jfr")
    # musl has no unwind tables, and waits in the longest of its functions.
    wall = ijen("convert", tmp_path / "run.jfr", "-o", "collapsed", "--idle").stdout
    assert re.search(r"(?m)^ld-musl.*;VMThread::run;.*;pthread_cond_timedwait;", wall)
    assert re.search(r"(?m)^ld-musl.*;main;JLI_Launch;", wall)


def test_a_block_is_counted_once_on_musl(ijen, musl_jdk, start_jvm, tmp_path):
    """Its calloc and posix_memalign call its malloc and aligned_alloc, which are hooked too."""
    jvm = start_jvm(musl_jdk, "NativeLeak")
    jvm.read_line("ready")
    ijen("start", "--gentle", "-e", "nativemem", "-f", tmp_path / "run.jfr", jvm.pid)
    jvm.send("everything")
    allocated = int(jvm.read_line("truth family").split()[2])
    ijen("stop", jvm.pid)
    rows = ijen.view("nativemem", tmp_path / "run.jfr", "-I", "NativeLeak.family")
    [counted] = [row["bytes"] for row in rows if row["site"] == "NativeLeak.take"]
    assert counted == pytest.approx(allocated, rel=0.1)


def test_a_launch_on_musl(ijen, musl_jdk, workloads, tmp_path):
    command = workloads.command(musl_jdk, "Obedient", 300, 0)
    options = ("-i", "1ms", "-o", "collapsed", "--")
    assert "Obedient.main;Obedient.work" in ijen(*options, *command).stdout
    script = ("sh", "-c", 'exec "$JAVA_HOME/bin/java" "$@"', "sh", *command[1:])
    assert "Obedient.work" in ijen(*options, *script, env={"JAVA_HOME": musl_jdk.home}).stdout
    [agent] = machine.BUILD.glob(MUSL_AGENTS)
    subprocess.run([command[0], f"-agentpath:{agent}=start,interval=1ms,file=run.collapsed",
                    *command[1:]], cwd=tmp_path, check=True, capture_output=True)
    assert "Obedient.work" in (tmp_path / "run.collapsed").read_text()


def test_the_jar_on_musl_and_a_second_copy(ijen, musl_jdk, workloads, start_process, tmp_path):
    jar = shutil.copy(machine.BUILD / "lib" / "ijen.jar", tmp_path)
    classes = machine.BUILD / "workloads" / "api"
    jvm = start_process([musl_jdk.java, "-cp", f"{classes}:{jar}", "Till"])
    jvm.read_line("ready")
    jvm.send("start event=cpu,gentle")
    assert jvm.read_line("= ") == "= ok"
    # ijen loads its own copy, which has to find the jar's, whose file is gone.
    Path(f"/tmp/.ijen_pid{jvm.pid}").unlink()
    assert "is recording cpu" in ijen("status", jvm.pid).stdout
    assert len(agents_in(jvm.pid)) == 2
    names = [task.read_text() for task in Path(f"/proc/{jvm.pid}/task").glob("*/comm")]
    assert names.count("ijen session\n") == 1
