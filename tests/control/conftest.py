"""JVMs to control."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support.control import NOBODY


@pytest.fixture
def target(start_jvm, any_jdk):
    """target(JVM OPTIONS..., jdk=...) is a running Obedient."""
    def start(*options, jdk=any_jdk, **popen):
        jvm = start_jvm(jdk, "Obedient", options=options, **popen)
        jvm.read_line("ready")
        return jvm
    return start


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
