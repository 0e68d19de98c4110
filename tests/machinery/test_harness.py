"""The harness itself: it finds the right JDKs, and no crash or child escapes it."""

import os
import subprocess

import pytest

from support.process import Process


def test_each_jdk_is_the_version_it_is_taken_for(jdk):
    banner = subprocess.run([jdk.javac, "-version"], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, check=True).stdout
    assert f"javac {'1.8' if jdk.version == 8 else jdk.version}" in banner


@pytest.mark.jdks(11, 21)
def test_a_marker_narrows_the_jdks(jdk):
    assert jdk.version in (11, 21)


def test_a_jvm_crash_fails_the_test(any_jdk, tmp_path):
    (tmp_path / "Hog.java").write_text(
        "class Hog { public static void main(String[] a) { Object o = new long[1 << 28]; } }")
    jvm = Process([any_jdk.java, "-Xmx64m", "-XX:+CrashOnOutOfMemoryError",
                   "-XX:-CreateCoredumpOnCrash", "Hog.java"], tmp_path)
    jvm.wait()
    with pytest.raises(pytest.fail.Exception, match="a JVM crashed"):
        jvm.close()


def test_a_process_is_gone_after_its_block(tmp_path):
    with Process(["cat"], tmp_path) as process:
        process.send("other\nready 1")
        assert process.read_line("ready") == "ready 1"
    with pytest.raises(ProcessLookupError):
        os.kill(process.pid, 0)
