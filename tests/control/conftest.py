"""JVMs to control."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support.control import NOBODY, leftovers


@pytest.fixture
def target(start_jvm, any_jdk):
    """target(JVM OPTIONS..., jdk=...) is a running Obedient."""
    started = []

    def start(*options, jdk=any_jdk, **popen):
        started.append(start_jvm(jdk, "Obedient", options=options, **popen))
        started[-1].read_line("ready")
        return started[-1]
    yield start
    for jvm in started:  # They are about to be killed, and cannot tidy up themselves.
        for path in (*leftovers(jvm.pid), f"/tmp/.ijen_pid{jvm.pid}", f"/tmp/.java_pid{jvm.pid}"):
            Path(path).unlink(missing_ok=True)


@pytest.fixture
def public(workloads, any_jdk):
    """A folder that the user `nobody` can read, with the workload's classes in it."""
    if os.geteuid() != 0:
        pytest.skip("only root can run things as another user")
    if not all(folder.stat().st_mode & 1 for folder in any_jdk.java.resolve().parents):
        pytest.skip(f"user {NOBODY['user']} cannot run {any_jdk.java}")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.copy(workloads.classpath / "Obedient.class", folder)
        os.chmod(Path(folder, "Obedient.class"), 0o644)
        yield Path(folder)
