"""A pytest plugin by which tests that run side by side share the machine.

A test marked `alone` waits until it has the machine to itself. A test that measures a live JVM can
be starved by its neighbour, so one that fails beside another is run again alone, with fresh
fixtures. That result counts, and the first is printed. A JVM's crash always counts, and so does
any failure of a test marked `once`."""

import contextlib
import fcntl
import os
import tempfile
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from support.process import CRASHED

RUN = os.environ.get("PYTEST_XDIST_TESTRUNUID")
JVM_FIXTURES = {"workloads", "jdk", "any_jdk"}
FIRST_FAILURE = "failure beside another test"


@contextlib.contextmanager
def machine(alone):
    """Whoever waits to be alone holds the door, so that the others cannot keep it out."""
    stem = Path(tempfile.gettempdir(), f"ijen-tests-{os.getppid()}")
    with open(f"{stem}.door", "w") as door, open(f"{stem}.room", "w") as room:
        fcntl.flock(door, fcntl.LOCK_EX)
        fcntl.flock(room, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(door, fcntl.LOCK_UN)
        yield


def run(item, nextitem, alone):
    with machine(alone):
        return runtestprotocol(item, log=False, nextitem=nextitem)


def pytest_runtest_protocol(item, nextitem):
    if not RUN:
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    alone = item.get_closest_marker("alone") is not None
    reports = run(item, nextitem, alone)
    failure = "".join(report.longreprtext for report in reports if report.failed)
    counts = alone or CRASHED in failure or item.get_closest_marker("once")
    if failure and not counts and JVM_FIXTURES.intersection(getattr(item, "fixturenames", ())):
        item.session._setupstate.teardown_exact(None)
        reports = run(item, nextitem, alone=True)
        reports[0].user_properties.append((FIRST_FAILURE, failure))
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


@pytest.hookimpl(tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    for reports in list(terminalreporter.stats.values()):
        for report in reports:
            failure = dict(getattr(report, "user_properties", ())).get(FIRST_FAILURE)
            if failure:
                terminalreporter.write_sep("-", f"{report.nodeid} was run again, alone, after")
                terminalreporter.write_line("\n".join(failure.splitlines()[-25:]))


def pytest_unconfigure():
    for path in Path(tempfile.gettempdir()).glob(f"ijen-tests-{os.getpid()}.*"):
        path.unlink()
