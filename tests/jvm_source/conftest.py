"""JVMs that do as they are told."""

import pytest


@pytest.fixture
def happenings(start_jvm, any_jdk, tmp_path):
    """happenings(JVM OPTIONS..., jdk=...) is a running Happenings, whose temporary folder is
    tmp_path/tmp."""
    def start(*options, jdk=any_jdk, arguments=(), **popen):
        (tmp_path / "tmp").mkdir(exist_ok=True)
        options = ["-XX:TieredStopAtLevel=1", f"-Djava.io.tmpdir={tmp_path}/tmp", *options]
        jvm = start_jvm(jdk, "Happenings", *arguments, options=options, **popen)
        jvm.read_line("ready")
        return jvm
    return start
