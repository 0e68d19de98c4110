"""Says where each thread of a JVM is, when it has stopped answering, or how it died."""

import contextlib
import shutil
import signal
import subprocess
import time

import pytest

from support.process import CRASHED


def java_stacks(jvm):
    before = len(jvm.stdout)
    jvm.signal(signal.SIGQUIT)
    deadline = time.monotonic() + 10
    while "JNI global ref" not in jvm.stdout[before:] and time.monotonic() < deadline:
        time.sleep(0.1)
    return jvm.stdout[before:] or "no thread dump: the JVM reaches no safepoint\n"


def native_stacks(jvm):
    if not shutil.which("gdb"):
        return "no native stacks: there is no gdb\n"
    command = ["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-p", str(jvm.pid),
               "-ex", "thread apply all backtrace 30"]
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace").stdout


@contextlib.contextmanager
def explained(jvm):
    """A failure while the JVM lives leaves the stacks of all its threads in `stacks.txt`.
    One that has died counts as a crash, with or without a report."""
    try:
        yield jvm
    except (AssertionError, BrokenPipeError, subprocess.TimeoutExpired, pytest.fail.Exception):
        with contextlib.suppress(subprocess.TimeoutExpired):
            if jvm.popen.wait(1) != 0:
                pytest.fail(f"{CRASHED} with status {jvm.wait()}\n"
                            f"{jvm.stdout[-4000:]}{jvm.stderr[-8000:]}")
        print(f"The JVM's last words:\n{jvm.stderr[-4000:]}")
        if jvm.alive:
            (jvm.cwd / "stacks.txt").write_text(native_stacks(jvm) + java_stacks(jvm))
            print(f"The stacks of its threads are in {jvm.cwd / 'stacks.txt'}")
        raise
