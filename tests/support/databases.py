"""The workloads of tests/workloads/jdbc, and a PostgreSQL server for them."""

import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from support import machine
from support.process import Process

JARS = """h2 postgresql derby xerial-sqlite-jdbc HikariCP commons-dbcp2 commons-pool2 tomcat9-jdbc
tomcat9-juli commons-logging slf4j-api slf4j-nop hibernate-core hibernate-commons-annotations
geronimo-jpa_2.0_spec geronimo-jta-1.2-spec dom4j antlr commons-collections3 javassist"""
HIKARI = "com.zaxxer.hikari.HikariDataSource"
DBCP = "org.apache.commons.dbcp2.BasicDataSource"
TOMCAT_POOL = "org.apache.tomcat.jdbc.pool.DataSource"


class Sums(NamedTuple):
    calls: int
    errors: int
    rows: int
    ns: int


class Truth(dict):
    """Sums by job and statement, which is "connection" for getting one."""
    digest = ""


def start_store(jdk, cwd, options=()):
    machine.make(os.path.relpath(machine.BUILD / "workloads" / "jdbc.stamp", machine.ROOT))
    jars = [Path(f"/usr/share/java/{name}.jar") for name in JARS.split()
            if jdk.version > 8 or name != "h2"]  # Debian builds that for Java 11.
    for jar in jars:
        if not jar.exists():
            machine.missing(str(jar))
    classpath = ":".join(map(str, [machine.BUILD / "workloads" / "jdbc", *jars]))
    native = ":".join(map(str, Path("/usr/lib").glob("*/jni")))
    return Process([jdk.java, *options, f"-Djava.library.path={native}", "-cp", classpath, "Store"],
                   cwd)


def tell(store, *commands):
    """Runs parts of the workload, and gives what it says of them."""
    truth = Truth()
    for command in commands:
        store.send(command)
        while not (line := store.read_line("")).startswith("done "):
            job, statement, *numbers = line.split("\t")
            before = truth.get((job, statement), (0, 0, 0, 0))
            truth[job, statement] = Sums(*(int(a) + b for a, b in zip(numbers, before)))
        truth.digest += line
    return truth


class Postgres:
    def __init__(self, programs, port):
        self._programs, self._port, self._schemas = programs, port, 0

    def psql(self, statement):
        return subprocess.run([self._programs / "psql", "-XAt", "-h", "127.0.0.1", "-p",
                               str(self._port), "-U", "test", "-c", statement, "postgres"],
                              capture_output=True, text=True)

    def new_url(self):
        self._schemas += 1
        made = self.psql(f"CREATE SCHEMA s{self._schemas}")
        assert made.returncode == 0, made.stderr
        return (f"jdbc:postgresql://127.0.0.1:{self._port}/postgres?user=test"
                f"&currentSchema=s{self._schemas}")


@contextlib.contextmanager
def postgres():
    """A server on loopback. It will not run as root, and pytest's folders are closed to others."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        machine.missing("PostgreSQL")
    programs = found[-1].parent
    is_root = os.geteuid() == 0  # Whose TMPDIR may be closed too.
    with tempfile.TemporaryDirectory("", "ijen-postgres-", "/tmp" if is_root else None) as folder:
        account = {}
        if is_root:
            nobody = pwd.getpwnam("nobody")
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            shutil.chown(folder, nobody.pw_uid)
        subprocess.run([programs / "initdb", "--no-sync", "--auth=trust", "--locale=C",
                        "-E", "UTF8", "-U", "test", "data"],
                       cwd=folder, check=True, stdout=subprocess.DEVNULL, **account)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [programs / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", port,
                   "-k", ""]
        with Process(command, folder, **account) as process:
            server = Postgres(programs, port)
            while server.psql("SELECT 1").returncode != 0:
                assert process.alive, process.stderr
                time.sleep(0.05)
            try:
                yield server
            finally:
                process.signal(signal.SIGINT)
                process.wait()
