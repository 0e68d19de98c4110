"""Looking at a JVM, and at what a recording left, without asking ijen."""

import functools
import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support import machine

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def wait_until(condition, what, timeout=30):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.05)
    return result


def await_samples(ijen, pid, count=20):
    def taken():
        found = re.search(r"is recording .*: ([\d,]+) samples",
                          ijen("status", pid, status=None).stdout)
        return found and int(found[1].replace(",", "")) >= count
    wait_until(taken, f"{count} samples")


def is_idle(ijen, pid):
    return " is idle" in ijen("status", pid).stdout


def has_agent(pid):
    return "libijen" in Path(f"/proc/{pid}/maps").read_text()


def state_of(pid):
    return re.search(r"State:\s+(\S)", Path(f"/proc/{pid}/status").read_text())[1]


def leftovers(pid):
    """Spools and trigger files."""
    return [*Path("/tmp").glob(f"ijen-{pid}-*"), *Path("/tmp").glob(f".attach_pid{pid}")]


def assert_undisturbed(jvm):
    """It still answers, and nothing, such as a thread dump, has got into its output."""
    jvm.send("ping")
    jvm.read_line("pong")
    assert set(jvm.stdout.splitlines()) == {"ready", "pong"}


def assert_untouched(jvm):
    assert_undisturbed(jvm)
    assert not has_agent(jvm.pid)
    assert not Path(f"/tmp/.java_pid{jvm.pid}").exists()
    assert not leftovers(jvm.pid)


def refusal(ijen, *arguments, status=1, **options):
    """The message of a command that must fail, and say nothing else, within 10 s."""
    result = ijen(*arguments, status=status, timeout=10, **options)
    assert result.stdout == ""
    assert result.stderr.startswith("ijen: ")
    return result.stderr


@functools.lru_cache(maxsize=None)
def _jfr_tool():
    return machine.require_jdk(17).jfr


def jdk_samples(path):
    """The CPU samples, as the JDK's own reader sees them."""
    printed = subprocess.run(
        [_jfr_tool(), "print", "--json", "--stack-depth", "8", "--events", "jdk.ExecutionSample",
         path], capture_output=True, text=True, timeout=120)
    assert printed.returncode == 0, printed.stdout[-2000:] + printed.stderr
    return [event["values"] for event in json.loads(printed.stdout)["recording"]["events"]]


def methods_of(sample):
    frames = (sample["stackTrace"] or {"frames": []})["frames"]
    return [f"{frame['method']['type']['name']}.{frame['method']['name']}" for frame in frames]


def assert_shows_work(path):
    """The JDK reads the recording and finds Obedient at work in it. Returns the samples."""
    samples = jdk_samples(path)
    assert any("Obedient.work" in methods_of(sample) for sample in samples)
    return samples


def assert_is_flame_graph(path):
    page = Path(path).read_text()
    assert page.lower().startswith("<!doctype html") and page.rstrip().endswith("</html>")


def install(ijen, prefix):
    """Copies the product to another folder, and returns its bin/ijen."""
    for path, folder in ((ijen.path, "bin"), (ijen.agent, "lib")):
        (prefix / folder).mkdir(parents=True)
        shutil.copy(path, prefix / folder)
    return prefix / "bin" / "ijen"


def in_namespaces(script, *command, kinds=("--mount",)):
    """A command line that runs the shell script in new namespaces, and then becomes the command."""
    unshare = [machine.require_program("unshare"), "--user", "--map-root-user", *kinds]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine does not allow user namespaces")
    return [*unshare, "sh", "-ec", f'{script}; exec "$@"', "sh", *command]
