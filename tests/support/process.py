"""Child processes that never outlive their test."""

import contextlib
import os
import queue
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

CRASHED = "a JVM crashed"


def fail_on_jvm_crash(folder):
    """A JVM that crashes leaves its report in its working directory."""
    for report in Path(folder).glob("hs_err_pid*.log"):
        kept = report.rename(report.with_name("crash-" + report.name))
        head = "\n".join(kept.read_text(errors="replace").splitlines()[:70])
        pytest.fail(f"{CRASHED}; the whole report is {kept}\n{head}", pytrace=False)


def remove_leavings(pid, before):
    """What a killed JVM left under its pid, which another process may get."""
    for pattern in (".java_pid{}", ".ijen_pid{}", ".attach_pid{}", "ijen-{}-*", "hsperfdata_*/{}"):
        for path in Path("/tmp").glob(pattern.format(pid)):
            with contextlib.suppress(OSError):
                if path.lstat().st_mtime < before:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()


class Process:
    """A running program, in a process group of its own. Use it in `with`, or call close()."""

    def __init__(self, command, cwd, env=None, **popen):
        self.command = [str(word) for word in command]
        self.cwd = Path(cwd)
        a_moment_ago = time.time() - 0.1
        self.popen = subprocess.Popen(
            self.command, cwd=cwd, env={**os.environ, **(env or {})}, start_new_session=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            encoding="utf-8", errors="replace", **popen)
        self.pid = self.popen.pid
        remove_leavings(self.pid, a_moment_ago)
        self._stdout, self._stderr, self._unread = [], [], queue.Queue()
        self._readers = [threading.Thread(target=read, daemon=True)
                         for read in (self._read_stdout, self._read_stderr)]
        for reader in self._readers:
            reader.start()

    def _read_stdout(self):
        with self.popen.stdout as pipe:
            for line in pipe:
                self._stdout.append(line)
                self._unread.put(line.rstrip("\n"))
        self._unread.put(None)

    def _read_stderr(self):
        with self.popen.stderr as pipe:
            for line in pipe:
                self._stderr.append(line)

    @property
    def stdout(self):
        """All that it has printed so far."""
        return "".join(self._stdout)

    @property
    def stderr(self):
        return "".join(self._stderr)

    @property
    def alive(self):
        return self.popen.poll() is None

    def _fail(self, what):
        fail_on_jvm_crash(self.cwd)
        pytest.fail(f"{' '.join(self.command)}: {what}\n{self.stdout[-4000:]}{self.stderr[-4000:]}")

    def read_line(self, prefix="", timeout=60):
        """The next line of standard output that starts with the prefix."""
        deadline = time.monotonic() + timeout
        while True:
            try:
                line = self._unread.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                self._fail(f"printed no line {prefix!r} in {timeout} s")
            if line is None:
                self._unread.put(None)
                self._fail(f"ended with status {self.wait()} before printing {prefix!r}")
            if line.startswith(prefix):
                return line

    def send(self, line):
        self.popen.stdin.write(line + "\n")
        self.popen.stdin.flush()

    def signal(self, number):
        self.popen.send_signal(number)

    def wait(self, timeout=120):
        """The exit status. Afterwards stdout and stderr are complete."""
        try:
            status = self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            self._fail(f"still running after {timeout} s")
        for reader in self._readers:
            reader.join(5)  # A child that it left behind may hold the pipes open.
        return status

    def close(self):
        """Kills it and its children, then fails the test if a JVM crashed in its folder."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.popen.wait()
        remove_leavings(self.pid, time.time())
        with contextlib.suppress(BrokenPipeError):
            self.popen.stdin.close()
        fail_on_jvm_crash(self.cwd)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
