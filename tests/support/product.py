"""The built product, run as a user runs it."""

import contextlib
import json
import os
import signal
import subprocess

from support.machine import BUILD
from support.process import Process, fail_on_jvm_crash


class Ijen:
    path = BUILD / "bin" / "ijen"
    agent = BUILD / "lib" / "libijen.so"

    def __init__(self, cwd):
        self.cwd = cwd

    def __call__(self, *arguments, status=0, input=None, text=True, timeout=120, env=None,
                 cwd=None, **popen):
        """Runs to the end and returns the CompletedProcess. status=None accepts any."""
        command = [str(word) for word in (self.path, *arguments)]
        cwd = cwd or self.cwd
        with subprocess.Popen(command, cwd=cwd, env={**os.environ, **(env or {})},
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              start_new_session=True, **popen) as child:
            try:
                out, err = child.communicate(input.encode() if isinstance(input, str) else input,
                                             timeout)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
        fail_on_jvm_crash(cwd)
        # Strict decoding: invalid UTF-8 in a result is a fault.
        result = subprocess.CompletedProcess(command, child.returncode,
                                             out.decode() if text else out,
                                             err.decode(errors="replace"))
        assert status is None or result.returncode == status, (
            f"{' '.join(command)} exited with {result.returncode}, not {status}\n{result.stderr}")
        return result

    def rows(self, *arguments, **options):
        """The rows that a command prints with --format json."""
        return json.loads(self(*arguments, "--format", "json", **options).stdout)["rows"]

    def view(self, name, *arguments, **options):
        return self.rows("view", name, *arguments, **options)

    def quality(self, *arguments):
        """`view quality` as a dictionary."""
        return {row["metric"]: row["value"] for row in self.view("quality", *arguments)}

    def spawn(self, *arguments, cwd=None, **options):
        """Starts it in the background. Use the result in `with`."""
        return Process([self.path, *arguments], cwd or self.cwd, **options)

    def agent_option(self, options):
        return f"-agentpath:{self.agent}={options}"


class Workloads:
    """The programs of tests/workloads, compiled."""

    classpath = BUILD / "workloads" / "classes"
    library_path = BUILD / "workloads" / "lib"

    def command(self, jdk, main, *arguments, options=()):
        paths = ("-cp", self.classpath, f"-Djava.library.path={self.library_path}")
        return [str(word) for word in (jdk.java, *options, *paths, main, *arguments)]

    def start(self, jdk, main, *arguments, cwd, options=(), **popen):
        """A running JVM. Use the result in `with`."""
        return Process(self.command(jdk, main, *arguments, options=options), cwd, **popen)
