"""ijen gets its agent into a container that has nothing of ijen's, and the result out."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.boxes import (AS_NOBODY, QUICK, Box, assert_dumps_heap, assert_shows_boxed, boxed,
                           bubble, count_events)
from support.control import NOBODY, await_samples, refusal, wait_until

WRITABLE_TMP = ("--tmpfs", "/tmp", "--dev", "/dev")
READ_ONLY_TMP = ("--dir", "/tmp")
SUBORDINATE = 300000


def unshared(yard, script, *command, namespaces=("--pid", "--fork", "--mount-proc")):
    """A command that runs in a read-only root of its own, once the script has mounted in `$R`."""
    root = yard.path / "root"
    root.mkdir(exist_ok=True)
    return ["unshare", "--mount", *namespaces, "sh", "-ec", f"""
        R={root}; mount -t tmpfs -o mode=755 none $R; cd $R; mkdir app tmp dev proc old
        for name in usr etc bin sbin lib lib64; do
            [ -e /$name ] || continue; mkdir $name; mount --rbind /$name $name
        done
        mount --bind {yard.app} app; mount --rbind /proc proc
        {script}
        pivot_root . old; cd /app; umount -l /old; mount -o remount,ro,bind /; exec "$@"
        """, "sh", *command]


def sidecar(yard, box, *identity):
    """ijen with mounts of its own, in the container's pid namespace."""
    return yard.ijen("nsenter", "--target", box.pid, "--pid", "unshare", "--mount-proc", *identity)


@pytest.mark.parametrize("runner, profiler", [
    pytest.param([], [], id="root", marks=pytest.mark.soak),
    pytest.param(AS_NOBODY, [], id="root-into-rootless", marks=pytest.mark.soak),
    pytest.param(AS_NOBODY, AS_NOBODY, id="rootless")])
@pytest.mark.parametrize("tmp", [WRITABLE_TMP, READ_ONLY_TMP], ids=["writable", "read-only"])
def test_every_command(yard, public_jdk, start_box, runner, profiler, tmp):
    box = start_box([*runner, *bubble(yard, public_jdk, *tmp)])
    ijen = yard.ijen(*profiler)

    def state():
        return [(row["name"], row["state"]) for row in ijen.rows("ps") if row["pid"] == box.pid]
    assert state() == [("Boxed", "ready")]
    doctor = ijen("doctor", box.pid).stdout
    assert ("lends it another" in doctor) == (tmp == READ_ONLY_TMP) and "seccomp" in doctor
    assert "libijen" not in Path(f"/proc/{box.pid}/maps").read_text()

    ijen("start", "-e", "cpu,jvm", "-i", "2ms", "--gentle", box.pid)
    assert state() == [("Boxed", "recording")]
    await_samples(ijen, box.pid, 100)
    assert_shows_boxed(ijen("dump", "-o", "collapsed", box.pid).stdout)
    ijen("stop", "-f", "run.jfr", box.pid)
    box.assert_recorded(yard.out / "run.jfr")
    assert count_events(yard.out / "run.jfr", "jdk.JVMInformation") >= 1
    dump = assert_dumps_heap(ijen, box)
    assert dump.stat().st_uid == (NOBODY["user"] if profiler else 0)
    box.assert_as_before()


@pytest.mark.soak
@pytest.mark.parametrize("tmp", [WRITABLE_TMP, READ_ONLY_TMP], ids=["writable", "read-only"])
def test_the_default_sources_on_each_jdk(yard, jdk, start_box, tmp):
    box = start_box(bubble(yard, jdk, *tmp))
    ijen = yard.ijen()
    assert_dumps_heap(ijen, box)
    said = ijen("-d", "2", "-f", "run.jfr", box.pid).stderr.splitlines()
    assert [line for line in said if "compiling" not in line] == [f"ijen: wrote {yard.out}/run.jfr"]
    box.assert_recorded(yard.out / "run.jfr")
    assert count_events(yard.out / "run.jfr", "jdk.JVMInformation") >= 1
    assert_dumps_heap(ijen, box)
    box.assert_as_before()


def test_a_lent_tmp_hides_nothing_and_goes_when_ijen_is_killed(yard, public_jdk, start_box):
    files = yard.path / "files"
    (files / "folder").mkdir(parents=True)
    (files / "folder" / "file").write_text("kept")
    (files / "link").symlink_to("folder/file")
    box = start_box([*AS_NOBODY, *bubble(yard, public_jdk, "--ro-bind", files, "/tmp")])
    # HotSpot's listener cannot start while it is out of descriptors, which keeps ijen waiting.
    subprocess.run([*AS_NOBODY, "prlimit", f"--pid={box.pid}", "--nofile=0:"], check=True)
    with yard.ijen().spawn(*QUICK, box.pid):
        wait_until(lambda: list(box.root.glob("tmp/.attach_pid*")), "the request to attach")
        assert (box.root / "tmp" / "link").read_text() == "kept"
        with pytest.raises(OSError, match="Read-only"):
            (box.root / "tmp" / "link").write_text("changed")
    wait_until(lambda: box.looks() == box.at_first, "the loan's end")


def test_a_missing_tmp_is_made_or_explained(yard, public_jdk, start_box):
    ijen = yard.ijen()
    closed = start_box([*AS_NOBODY, *bubble(yard, public_jdk)])
    for message in (refusal(ijen, *QUICK, closed.pid), ijen("doctor", closed.pid, status=1).stdout):
        assert "has no /tmp" in message and "Read-only" in message and "--tmpfs /tmp" in message
    closed.assert_as_before()
    box = start_box([*AS_NOBODY, *bubble(yard, public_jdk, read_only=False)])
    assert_shows_boxed(ijen(*QUICK, "-o", "collapsed", box.pid).stdout)
    box.assert_as_before()


def test_an_agent_from_launch_needs_no_tmp(yard, public_jdk, start_box):
    box = start_box([*AS_NOBODY, *bubble(
        yard, public_jdk, "--dev", "/dev", "--ro-bind", yard.program.parents[1] / "lib", "/agent",
        options=["-agentpath:/agent/libijen.so"])])
    assert_shows_boxed(yard.ijen()(*QUICK, "-o", "collapsed", box.pid).stdout)
    assert not list(box.root.glob("dev/shm/*"))
    box.assert_as_before()


def test_a_tmp_that_is_a_link_is_followed_inside(yard, public_jdk, start_box):
    box = start_box([*AS_NOBODY, *bubble(yard, public_jdk, "--tmpfs", "/scratch/a", "--symlink",
                                         "/../scratch/a", "/tmp")])
    assert_shows_boxed(yard.ijen()(*QUICK, "-o", "collapsed", box.pid).stdout)
    assert not list(box.root.glob("scratch/a/*ijen-*"))


@pytest.mark.parametrize("identity, more, loaded_from", [
    ([], "", "/libijen-"),
    (AS_NOBODY, "", "/ijen/lib/libijen.so"),
    (["setpriv", "--bounding-set=-sys_admin"], "mount -t tmpfs -o mode=755 none dev",
     "/dev/libijen-"),
], ids=["mounting", "the-same-user", "root-that-cannot-mount"])
def test_a_sidecar_and_a_noexec_tmp(yard, public_jdk, start_box, identity, more, loaded_from):
    box = start_box(unshared(yard, f"mount -t tmpfs -o noexec none tmp; {more}", *AS_NOBODY,
                             *boxed(public_jdk)))
    ijen = sidecar(yard, box, *identity)
    assert [row["pid"] for row in ijen.rows("ps")] == [1]
    assert_shows_boxed(ijen(*QUICK, "-o", "collapsed", "Boxed").stdout)
    assert loaded_from in Path(f"/proc/{box.pid}/maps").read_text()
    assert_dumps_heap(ijen, box, "Boxed")
    box.assert_as_before()


def test_a_sidecar_is_told_what_it_cannot_do(yard, public_jdk, start_box):
    unable = ("setpriv", "--bounding-set=-sys_admin")
    box = start_box(unshared(yard, "", *AS_NOBODY, *boxed(public_jdk)))
    ijen = sidecar(yard, box, *AS_NOBODY)
    for message in (refusal(ijen, *QUICK, 1), refusal(ijen, "heap", 1),
                    ijen("doctor", 1, status=1).stdout):
        assert "is read-only" in message and "root on the host" in message and "emptyDir" in message
    box.assert_as_before()

    box = start_box(unshared(yard, """
        mount -t tmpfs -o noexec none tmp; mkdir -p sys/fs/cgroup
        echo 100000000 >sys/fs/cgroup/memory.max; echo 99999000 >sys/fs/cgroup/memory.current
        """, *AS_NOBODY, *boxed(public_jdk)))
    ijen = sidecar(yard, box, *unable)
    assert re.search("noexec.*run ijen as root on the host", refusal(ijen, *QUICK, 1))
    powerless = sidecar(yard, box, "setpriv", "--bounding-set=-sys_admin,-setuid")
    assert "give ijen CAP_SETUID" in refusal(powerless, "heap", 1, "--force")
    box.assert_as_before()
    assert "not enough memory" in refusal(ijen, "heap", 1)
    assert_dumps_heap(ijen, box, 1, "--force")
    box.assert_as_before()


def test_a_tmp_that_others_share_is_never_covered(yard, public_jdk, start_box):
    box = start_box(unshared(yard, "mount -t tmpfs -o ro none tmp; mount --make-shared tmp",
                             *boxed(public_jdk)))
    assert "its mounts are shared" in refusal(yard.ijen(), *QUICK, box.pid)
    box.assert_as_before()


@pytest.mark.parametrize("profiler", [[], AS_NOBODY], ids=["root", "its-maker"])
def test_a_rootless_container_whose_jvm_has_a_subordinate_id(yard, public_jdk, start_process,
                                                             profiler):
    """As podman makes one for an image with USER 1000."""
    inner = unshared(yard, "mount -t tmpfs -o noexec none tmp", "setpriv", "--reuid=1000",
                     "--regid=1000", "--clear-groups", *boxed(public_jdk))
    process = start_process([*AS_NOBODY, "unshare", "--user", "sh", "-c",
                             'echo unmapped >&2; read _; exec "$@"', "sh", *inner])
    wait_until(lambda: "unmapped" in process.stderr, "the namespace")
    for name in ("uid_map", "gid_map"):
        Path(f"/proc/{process.pid}/{name}").write_text(
            f"0 {NOBODY['user']} 1\n1 {SUBORDINATE} 65535")
    process.send("")
    box = Box(process)
    assert os.stat(f"/proc/{box.pid}").st_uid == SUBORDINATE + 999
    ijen = yard.ijen(*profiler)
    assert_shows_boxed(ijen(*QUICK, "-o", "collapsed", box.pid).stdout)
    assert_dumps_heap(ijen, box)
    box.assert_as_before()


def test_a_proc_that_is_the_hosts(yard, public_jdk, start_box):
    box = start_box(unshared(yard, "mount -t tmpfs none tmp", *boxed(public_jdk),
                             namespaces=("--pid", "--fork")))
    ijen = yard.ijen()
    ijen("start", "-e", "cpu,wall", "-i", "2ms", "--wall", "10ms", "--gentle", "-f", "run.jfr",
         box.pid)
    box.process.send("late")
    await_samples(ijen, box.pid, 200)
    ijen("stop", box.pid)
    box.assert_recorded(yard.out / "run.jfr")
    wall = ijen("convert", "run.jfr", "-o", "collapsed", "--profile", "wall", "--threads",
                "--idle").stdout
    assert re.search(r"(?m)^\[late .*;Boxed.rest;.*\[sleep\] ", wall)
    assert re.search(r"(?m)^\[main .*readBytes;\[io\] ", wall)


def test_a_container_with_no_proc_is_told_so(yard, public_jdk, start_box):
    box = start_box(unshared(yard, "mount -t tmpfs none tmp", *boxed(public_jdk)))
    subprocess.run(["nsenter", f"--target={box.pid}", "--mount", "--pid", "umount", "-l", "/proc"],
                   check=True)
    assert "mount /proc" in refusal(yard.ijen(), *QUICK, "-e", "cpu", box.pid)


def companions(yard):
    return [path.parent for path in Path("/proc").glob("[0-9]*/exe")
            if os.path.realpath(path) == str(yard.program)]


def test_what_start_promised_is_converted_outside(yard, public_jdk, start_box):
    box = start_box([*AS_NOBODY, *bubble(yard, public_jdk, *WRITABLE_TMP)])
    ijen = yard.ijen()

    def start(name, *options):
        ijen("start", "--gentle", "-i", "2ms", *options, "-f", name, box.pid)
        return yard.out / name

    timed = start("timed.collapsed", "-d", "0.6")
    held = {os.path.realpath(fd) for fd in Path(f"/proc/{box.pid}/fd").iterdir()}
    assert str(timed) in held and str(yard.program) not in held
    wait_until(lambda: not companions(yard), "the end")
    assert_shows_boxed(timed.read_text())

    stopped = start("stopped.collapsed")
    await_samples(ijen, box.pid, 100)
    ijen("stop", box.pid)
    assert_shows_boxed(stopped.read_text())
    wait_until(lambda: not companions(yard), "the companion's end")

    orphaned = start("orphaned.collapsed")
    os.kill(int(companions(yard)[0].name), signal.SIGKILL)
    await_samples(ijen, box.pid, 100)
    ijen("stop", box.pid)
    assert_shows_boxed(orphaned.read_text())

    kept = Path(re.search(r"kept in (\S+)", refusal(
        ijen, *QUICK, "-o", "collapsed", "-f", "/dev/full", box.pid, env={"TMPDIR": yard.out}))[1])
    assert kept.parent == yard.out
    box.assert_recorded(kept)
    box.assert_as_before()

    last = start("last.collapsed")
    await_samples(ijen, box.pid, 100)
    box.process.send("exit")
    assert box.process.wait() == 0
    wait_until(lambda: not companions(yard), "the conversion")
    assert_shows_boxed(last.read_text())


@pytest.mark.soak
def test_several_at_once_take_turns_to_lend(yard, public_jdk, start_box):
    box = start_box([*AS_NOBODY, *bubble(yard, public_jdk, *READ_ONLY_TMP)])
    with contextlib.ExitStack() as running:
        starts = [running.enter_context(yard.ijen().spawn("start", "--gentle", box.pid))
                  for _ in range(4)]
        assert sorted(start.wait() for start in starts) == [0, 1, 1, 1]
        assert sum("already running" in start.stderr for start in starts) == 3
    maps = Path(f"/proc/{box.pid}/maps").read_text()
    assert len(set(re.findall(r"libijen-\w+", maps))) == 1
    box.assert_as_before()


@pytest.mark.soak
def test_a_privileged_sidecar_and_a_read_only_tmp(yard, public_jdk, start_box):
    box = start_box(unshared(yard, "", *AS_NOBODY, *boxed(public_jdk)))
    ijen = sidecar(yard, box)
    assert_shows_boxed(ijen(*QUICK, "-o", "collapsed", "Boxed").stdout)
    assert_dumps_heap(ijen, box, "Boxed")
    box.assert_as_before()


@pytest.mark.soak
@pytest.mark.parametrize("profiler", [[], AS_NOBODY], ids=["root", "its-maker"])
def test_a_repository_and_a_loop(yard, public_jdk, start_box, profiler):
    box = start_box([*AS_NOBODY, *bubble(yard, public_jdk, *WRITABLE_TMP)])
    ijen = yard.ijen(*profiler)
    often = ("--gentle", "-e", "cpu", "-i", "2ms", "--loop", "1s")
    ijen("start", *often, "-f", "%n.collapsed", box.pid)
    wait_until(lambda: len(list(yard.out.glob("*.collapsed"))) >= 3, "three periods")
    ijen("stop", box.pid)
    assert_shows_boxed(min(yard.out.glob("*.collapsed")).read_text())
    ijen("start", *often, "--repo", "repo", box.pid)
    [held] = {os.stat(f"{fd}/..").st_ino for fd in Path(f"/proc/{box.pid}/fd").iterdir()
              if fd.is_dir()}
    assert [held] == [folder.stat().st_ino for folder in yard.out.glob("repo/Boxed_*")]
    wait_until(lambda: list(yard.out.glob("repo/*/*.zst")), "a compressed file")
    ijen("stop", box.pid)
    assert_shows_boxed(ijen("convert", "repo", "-o", "collapsed").stdout)
    wait_until(lambda: not companions(yard), "the companions' end")
    box.assert_as_before()
