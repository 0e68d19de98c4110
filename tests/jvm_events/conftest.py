"""Recordings of the JvmEvents workload, made by each JDK's own recorder."""

import calendar
import functools
import json
import re
import subprocess
import time

import pytest

TIMED = """GarbageCollection GCHeapSummary MetaspaceSummary GCPhasePause GCPhasePauseLevel1
    GCPhasePauseLevel2 GCPhaseConcurrent GCReferenceStatistics GCCPUTime SafepointBegin SafepointEnd
    ExecuteVMOperation ThreadStart ThreadEnd JavaMonitorEnter JavaMonitorWait ThreadPark FileRead
    FileWrite SocketRead SocketWrite JavaErrorThrow Deoptimization CompilationFailure
    ObjectAllocationInNewTLAB ObjectAllocationOutsideTLAB ActiveSetting ActiveRecording""".split()
PERIODIC = """CPULoad ThreadCPULoad JavaThreadStatistics ClassLoadingStatistics CompilerStatistics
    ExceptionStatistics""".split()
EACH_CHUNK = """JVMInformation OSInformation CPUInformation GCConfiguration GCHeapConfiguration
    YoungGenerationConfiguration InitialSystemProperty InitialEnvironmentVariable NativeLibrary
    BooleanFlag LongFlag UnsignedLongFlag CodeCacheStatistics ThreadAllocationStatistics ThreadDump
    PhysicalMemory ClassLoaderStatistics CompilerConfiguration ContainerConfiguration
    NativeMemoryUsage""".split()
SETTINGS = {
    **{name: {"threshold": "0 ms", "throttle": "off", "stackTrace": "true"} for name in TIMED},
    **{name: {"period": "100 ms"} for name in PERIODIC},
    **{name: {"period": "everyChunk"} for name in EACH_CHUNK},
    "Compilation": {"threshold": "2 ms"},
    "ClassLoad": {"threshold": "1 ms", "stackTrace": "false"},
    "ExecutionSample": {"period": "10 ms"},
}
# No collection comes before the recording starts or after the workload's last count.
HEAP = ("-Xms320m", "-Xmx320m", "-Xmn200m")


def settings_file():
    def event(name, settings):
        lines = (f'<setting name="{key}">{value}</setting>'
                 for key, value in {"enabled": "true", **settings}.items())
        return f'<event name="jdk.{name}">{"".join(lines)}</event>'
    return f'<configuration version="2.0">{"".join(event(*s) for s in SETTINGS.items())}' \
        "</configuration>"


def in_nanoseconds(value):
    """`jfr print --json` writes times and durations as ISO 8601."""
    if not isinstance(value, str):
        return value
    if match := re.fullmatch(r"PT(\d+)(?:\.(\d+))?S", value):
        return int(match[1]) * 10**9 + int((match[2] or "").ljust(9, "0"))
    if match := re.fullmatch(r"(\d{4}-.{5}T.{8})(?:\.(\d+))?Z", value):
        seconds = calendar.timegm(time.strptime(match[1], "%Y-%m-%dT%H:%M:%S"))
        return seconds * 10**9 + int((match[2] or "").ljust(9, "0"))
    return value


class Recording:
    def __init__(self, workloads, jdk, reader, folder, collector):
        (folder / "all.jfc").write_text(settings_file())
        options = (*HEAP, f"-XX:+Use{collector}GC", "-Dknown.property=a b", "-XX:MaxInlineSize=37",
                   "-XX:StartFlightRecording=name=main,settings=all.jfc,filename=main.jfr")
        output = subprocess.run(workloads.command(jdk, "JvmEvents", options=options), cwd=folder,
                                env={"KNOWN_VARIABLE": "=1+1"}, check=True, text=True,
                                capture_output=True, timeout=120).stdout
        self.counted = {name: int(n) for name, n in re.findall(r"^(\w+) (\d+)$", output, re.M)}
        self.path, self.early, self.reader = folder / "main.jfr", folder / "early.jfr", reader

    @functools.cached_property
    def printed(self):
        types = ",".join(f"jdk.{name}" for name in SETTINGS if "Flag" not in name)
        command = [self.reader.jfr, "-J-Duser.timezone=UTC", "print", "--json",
                   "--stack-depth", "1", "--events", types, self.path]
        output = subprocess.run(command, check=True, capture_output=True, timeout=120).stdout
        return json.loads(output)["recording"]["events"]

    def events(self, name):
        """What the JDK's own reader finds, in the order of time."""
        found = [{key: in_nanoseconds(value) for key, value in event["values"].items()}
                 for event in self.printed if event["type"] == f"jdk.{name}"]
        return sorted(found, key=lambda event: event["startTime"])


@pytest.fixture(scope="session")
def record(workloads, any_jdk, tmp_path_factory):
    """record(jdk, "Serial") runs once for each JDK and collector."""
    @functools.lru_cache(maxsize=None)
    def make(jdk, collector):
        return Recording(workloads, jdk, any_jdk, tmp_path_factory.mktemp("events"), collector)
    return make


@pytest.fixture
def recording(record, jdk):
    return record(jdk, "Serial")


@pytest.fixture
def one_recording(record, any_jdk):
    return record(any_jdk, "Serial")
