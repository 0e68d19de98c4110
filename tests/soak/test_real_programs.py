"""Real programs give the same results with every source as without, and their stacks are whole."""

import os
import subprocess
from pathlib import Path

import pytest

from support import hangs, machine, samples, soak
from support.process import Process
from tools import spark

pytestmark = [pytest.mark.soak, pytest.mark.once]

PROGRAMS = Path(__file__).parent / "programs"
TIMEOUT_SECONDS = 1800


def jars(*patterns):
    found = [sorted(Path("/usr/share/java").glob(f"{pattern}.jar")) for pattern in patterns]
    return ":".join(str(paths[-1]) if paths else machine.missing(f"{pattern}.jar")
                    for paths, pattern in zip(found, patterns))


def compiled(jdk, folder, main, classpath):
    subprocess.run([jdk.javac, "-proc:none", "-cp", classpath, "-d", folder,
                    PROGRAMS / f"{main}.java"], check=True)
    return ["-cp", f"{folder}:{classpath}", main]


def maven(jdk, folder):
    def goal(plugin, name):
        installed = Path("/usr/share/maven-repo/org/apache/maven/plugins", f"maven-{plugin}-plugin")
        jar = next(installed.glob("*/*.jar"), None) or machine.missing(installed.name)
        version = jar.resolve().stem.split("-")[-1]
        return f"org.apache.maven.plugins:{installed.name}:{version}:{name}"

    # Maven builds beside the POM, so each run has a copy.
    return ["sh", "-c", f'cp "{PROGRAMS}/pom.xml" . && exec "$@"', "sh",
            machine.require_program("mvn"), "--batch-mode", "--quiet", "--lax-checksums",
            "--settings", PROGRAMS / "settings.xml", "-Daether.offline.protocols=file",
            f"-Dsources={machine.ROOT}/tests/workloads", goal("compiler", "compile"),
            goal("jar", "jar")]


def lucene(jdk, folder):
    classpath = jars("lucene-core-8*", "lucene-queryparser-8*", "lucene-queries-8*")
    return [jdk.java, *compiled(jdk, folder, "Search", classpath), machine.ROOT / "src"]


def clojure(jdk, folder):
    return [jdk.java, "-cp", jars("clojure"), "clojure.main", PROGRAMS / "puzzles.clj"]


def groovy(jdk, folder):
    return [machine.require_program("groovy"), PROGRAMS / "puzzles.groovy"]


def kotlin(jdk, folder):
    for copy in range(10):
        (folder / f"Shapes{copy}.kt").write_text(
            (PROGRAMS / "Shapes.kt").read_text().replace("package shapes", f"package shapes{copy}"))
    return [machine.require_program("kotlinc"), "-nowarn", *folder.glob("*.kt"), "-d", "out"]


def spark_job(jdk, folder):
    classpath = f"{spark.find() or machine.missing(spark.HOW_TO_GET)}/*"
    opened = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in
              ("java.lang", "java.lang.invoke", "java.nio", "java.util", "sun.nio.ch")]
    return ["env", "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost", jdk.java, "-Xmx1g",
            *opened, *compiled(jdk, folder, "Sales", classpath)]


def results(jdk, folder, command):
    """What it prints, and the classes and jars that it makes."""
    folder.mkdir()
    env = {"JAVA_HOME": str(jdk.home), "PATH": f"{jdk.home}/bin:{os.environ['PATH']}"}
    with Process(command, folder, env) as program, hangs.explained(program):
        assert program.wait(TIMEOUT_SECONDS) == 0, program.stdout[-4000:]
    made = [path for path in folder.glob("out/**/*") if path.suffix in (".class", ".jar")]
    return program.stdout, {path.relative_to(folder): path.read_bytes() for path in made}


def case(program, known, package, *versions):
    """`known` is a right answer in its output, or one of its files; `package` is where it works."""
    return pytest.param(program, known, package, id=program.__name__,
                        marks=pytest.mark.jdks(*versions))


@pytest.mark.parametrize("program, known, package", [
    case(maven, "workloads-1.jar", "org.apache.maven.", 11, 25),
    case(lucene, "signal handler has", "org.apache.lucene.", 11, 21),
    case(clojure, "queens 352\ntree 75025", "clojure.lang.", 8, 25),
    case(groovy, "primes 6057", "org.codehaus.groovy.", 8, 17),
    case(kotlin, "shapes9/Ledger.class", "org.jetbrains.kotlin.", 17),
    case(spark_job, "rows 500000", "org.apache.spark.", 21),
])
def test_same_results_and_whole_stacks(ijen, jdk, tmp_path, program, known, package):
    command, path = program(jdk, tmp_path), tmp_path / "run.jfr"
    printed, files = plain = results(jdk, tmp_path / "plain", command)
    assert known in printed + " ".join(map(str, files))
    record = [ijen.path, "record", "-e", "all", "-i", "1ms", "-f", path, "--"]
    assert results(jdk, tmp_path / "recorded", [*record, *command]) == plain

    everything = samples.read(path)
    # Time that a thread used where no signal could reach it was never a stack.
    stacks = [stack for stack in everything if samples.names(stack) != ["[not sampled]"]]
    assert samples.total(stacks) >= 0.99 * samples.total(everything)
    cut = [stack for stack in stacks if not samples.is_whole(stack)]
    print(f"{samples.total(cut)} of {samples.total(stacks)} samples are cut short")
    assert samples.total(stack for stack in stacks if any(
        name.startswith(package) for name in samples.names(stack))) > 200
    assert samples.total(cut) <= samples.total(stacks) / 1000, [samples.names(s)[:3] for s in cut]
    for profile in ("wall", "alloc", "nativemem"):
        lines = ijen("convert", path, "--profile", profile, "-o", "collapsed").stdout.splitlines()
        cut = [line[:200] for line in lines if line.startswith(("[walk failed", "[truncated]"))]
        assert lines and len(cut) <= len(lines) / 1000, (profile, cut)
    assert "jdk.ObjectAllocationSample" in soak.event_counts(jdk, path)
