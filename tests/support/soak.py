"""What the tests of tests/soak share: their length, their JVM, and the recordings they make."""

import contextlib
import os
import re
import subprocess
import time

from support import hangs, machine
from support.process import Process
from support.product import Workloads
from tools import jdks

MINUTES = float(os.environ.get("SOAK_MINUTES", 60))
# No step takes a tenth of this on a healthy JVM.
HANG_SECONDS = 300
CLASSPATH = [Workloads.classpath, machine.BUILD / "lib" / "ijen.jar",
             *(machine.BUILD / "workloads" / name for name in ("soak", "jdbc", "operations"))]

# Each interval and threshold at a hundredth of its default.
STORM = ("event=all,interval=100us,wall=200us,alloc=40,lock=100us,io=100us,nativemem=160,"
         "trace=Passing*.applyAsLong:100us,trace=Abuse$Changing.work,trace=Everything.overflow,"
         "count=Services.*,span=Abuse.churnThreads")
# The workloads' answers, the agent's messages, and what -Xcheck:jni says of its signal handlers.
EXPECTED = re.compile(r"ready$|pong$|fed$|footprint |ijen: |Warning: SIG(SEGV|BUS) handler"
                      r"|Signal Handlers:| *SIG\w+: |Consider using jsig| *\*\*\* ")
# JDK 8's own launcher earns this, up to twice.
OF_LAUNCHER = ("WARNING in native method: JNI call made without checking exceptions when required "
               "to from CallStaticObjectMethod")


def seconds(in_an_hour):
    """The length of a run that takes so many seconds when the whole soak takes an hour."""
    return in_an_hour * MINUTES / 60


def rounds_for(length, least=1):
    """Counts for so many seconds."""
    deadline, number = time.monotonic() + length, 0
    while number < least or time.monotonic() < deadline:
        yield number
        number += 1


def as_arguments(agent_options):
    """The same options for the command."""
    return ["--" + option for option in agent_options.split(",")]


@contextlib.contextmanager
def start(jdk, cwd, *program, options=(), **popen):
    """A workload of tests/workloads/soak that is ready."""
    unwarned = ["-XX:+EnableDynamicAgentLoading", "--enable-native-access=ALL-UNNAMED"]
    command = [jdk.java, "-Xmx128m", "-XX:+UnlockExperimentalVMOptions",
               "-XX:MaxJavaStackTraceDepth=32",  # Or one overflow makes thousands of deep samples.
               # On a busy machine the jobs leave the agent's own threads some of the processor.
               f"-DrestFactor={int(2 * os.getloadavg()[0] / os.cpu_count())}",
               *(unwarned if jdk.version >= 21 else []), *options,
               "-cp", ":".join(map(str, CLASSPATH)),
               f"-Djava.library.path={Workloads.library_path}", *program]
    with Process(command, cwd, **popen) as jvm, hangs.explained(jvm):
        jvm.read_line("ready", HANG_SECONDS)
        yield jvm


def ping(jvm):
    """Waits until each of its jobs has run again."""
    jvm.send("ping")
    jvm.read_line("pong", HANG_SECONDS)


def event_counts(jdk, path):
    """Has the JDK's `jfr` count the events, and then resolve each one's constants."""
    def jfr(*arguments):
        result = subprocess.run([jdk.jfr, *arguments, path], capture_output=True, text=True,
                                errors="replace", timeout=HANG_SECONDS)
        assert result.returncode == 0, result.stdout[-2000:] + result.stderr
        return result.stdout
    jfr("print", "--events", "ijen.QualityNote")
    return {name: int(count) for name, count in
            re.findall(r"^ (\S+) +(\d+) +\d+$", jfr("summary"), re.MULTILINE) if count != "0"}


def assert_ends_cleanly(jvm, ending, excused="(?!)"):
    """Also that the JVM has printed no warning, but for lines in which `excused` is found."""
    jvm.send(ending)
    assert (status := jvm.wait(HANG_SECONDS)) == 0, f"status {status}"
    strange = [line for line in (jvm.stdout + jvm.stderr).splitlines()
               if not EXPECTED.match(line) and not re.search(excused, line)]
    if jvm.command[0] == str(getattr(jdks.find(8), "java", None)):
        strange = [line for line in strange[:2] if line != OF_LAUNCHER] + strange[2:]
    assert not strange, "\n".join(strange[:50])
