"""Recordings of the workload Assorted, and the readers that check what is exported from them."""

import functools
import json
import os
import subprocess

import pytest

from support import machine
from support.jdk_events import JdkReader

SETTINGS = """<configuration version="2.0">%s</configuration>""" % "".join(
    f'<event name="jdk.{name}"><setting name="enabled">true</setting>'
    f'<setting name="stackTrace">true</setting><setting name="threshold">0 ms</setting>'
    f'<setting name="period">{period}</setting></event>'
    for period, names in {
        "13 ms": "ExecutionSample",
        "200 ms": "CPULoad",
        "beginChunk": """JVMInformation InitialEnvironmentVariable InitialSystemProperty StringFlag
            SystemProcess JavaAgent NativeAgent ActiveSetting ActiveRecording ProcessStart
            JavaMonitorEnter FileWrite GarbageCollection GCPhasePause GCHeapSummary SafepointBegin
            ObjectAllocationInNewTLAB ObjectAllocationOutsideTLAB""",
    }.items() for name in names.split())


@pytest.fixture(scope="session")
def secret():
    return "hunter2-7f3a"


@pytest.fixture(scope="session")
def record_with_jdk(workloads, tmp_path_factory, ijen, secret):
    """The JDK's own recording, which samples every 13 ms, with the secret wherever it can be."""
    @functools.lru_cache(maxsize=None)
    def record(jdk):
        folder = tmp_path_factory.mktemp("assorted")
        (folder / "all.jfc").write_text(SETTINGS)
        options = (f"-XX:StartFlightRecording=filename={secret}.jfr,settings=all.jfc",
                   f"-Dpassword={secret}", f"-XX:HeapDumpPath={secret}",
                   ijen.agent_option(f"start,cpu,file=agent-{secret}.jfr"))
        subprocess.run(workloads.command(jdk, "Assorted", 1.5, secret, options=options), cwd=folder,
                       env={**os.environ, "TOKEN": secret}, check=True, capture_output=True)
        return (folder / f"{secret}.jfr").rename(folder / "jdk.jfr")
    return record


@pytest.fixture(scope="session")
def jdk_recording(record_with_jdk):
    return record_with_jdk(machine.require_jdk(25))


@pytest.fixture(scope="session")
def our_recording(ijen, workloads, any_jdk, tmp_path_factory):
    """Samples every 2 ms."""
    folder = tmp_path_factory.mktemp("ours")
    options = [ijen.agent_option("start,file=ours.jfr,event=cpu,interval=2ms")]
    subprocess.run(workloads.command(any_jdk, "Assorted", 1.5, options=options), cwd=folder,
                   check=True, capture_output=True)
    return folder / "ours.jfr"


@pytest.fixture(scope="session")
def reader_of(tmp_path_factory):
    return functools.lru_cache(maxsize=None)(
        lambda jdk: JdkReader(jdk, tmp_path_factory.mktemp("reader")))


@pytest.fixture(scope="session")
def jdk_reads(reader_of):
    return reader_of(machine.require_jdk(25))


@pytest.fixture(scope="session")
def truth(jdk_reads):
    """As jdk_reads, for files that do not change."""
    return functools.lru_cache(maxsize=None)(jdk_reads)


@pytest.fixture(scope="session")
def expected():
    """What the corpus says of one of its files."""
    def read(path):
        beside = path.with_name(path.name + ".expected.json")
        return json.loads(beside.read_text()) if beside.exists() else {}
    return read
