"""The walker without a JVM: on what real walks read, on that damaged, and beside objdump."""

import re
import subprocess

import pytest

from support import machine

TOOLS = machine.BUILD / "tools"


def capture_and_replay(jdk, start_jvm, tmp_path, seconds, rounds):
    agent = f"-agentpath:{TOOLS / 'libcapture.so'}=start,event=ctimer,interval=20ms,file=run.jfr"
    jvm = start_jvm(jdk, "Stacks", seconds, "exceptions", "handles", "intrinsics", "jni", "javac",
                    options=[agent])
    assert jvm.wait() == 0, jvm.stderr
    replay = subprocess.run([TOOLS / "replay", tmp_path / "capture", str(rounds)],
                            capture_output=True, text=True, timeout=10 * rounds)
    (tmp_path / "capture").unlink()
    assert replay.returncode == 0, replay.stderr
    counts = {name: int(count) for name, count in map(str.split, replay.stdout.splitlines())}
    assert counts["same"] > 50
    # Now and then another thread patches code between two reads of it, and only one is kept.
    assert counts["different"] <= counts["same"] / 50
    failures = [count for name, count in counts.items() if name.startswith("walk_failed")]
    assert sum(count > 0 for count in failures) >= 3, "the damage reaches the walker's checks"


def test_walks_replay_and_survive_damage(jdk, start_jvm, tmp_path):
    capture_and_replay(jdk, start_jvm, tmp_path, 0.2, 10)


@pytest.mark.soak
def test_walks_survive_much_damage(jdk, start_jvm, tmp_path):
    capture_and_replay(jdk, start_jvm, tmp_path, 1, 200)


def test_instruction_lengths_agree_with_objdump():
    """The C library has general, x87, SSE, AVX2 and AVX-512 code."""
    libraries = re.findall(r"/\S+/lib[cm]\.so\.6", open("/proc/self/maps").read())
    listing = subprocess.run(["objdump", "-d", "-j", ".text", "--insn-width=15", *set(libraries)],
                             check=True, capture_output=True, text=True).stdout
    instructions = {code.strip(): text for code, text
                    in re.findall(r"^ +\w+:\t([0-9a-f ]+)\t(.*)$", listing, re.MULTILINE)
                    # objdump shows FWAIT and the x87 instruction after it as one.
                    if not code.startswith("9b ")}
    lengths = subprocess.run([TOOLS / "lengths"], input="\n".join(instructions) + "\n", check=True,
                             capture_output=True, text=True).stdout.split()
    assert len(lengths) == len(instructions) > 50_000
    assert [(code, text) for (code, text), length in zip(instructions.items(), lengths)
            if int(length) != len(code.split())] == []
