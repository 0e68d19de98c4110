"""A large recording of real work: javac compiling the JDK's own modules, in one JVM.

No two of its chunks are alike. It takes some minutes to make, so it is kept between benchmarks.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from bench.support import machine

MODULES = ("java.xml", "jdk.compiler", "java.desktop", "jdk.javadoc", "java.management")
LEAST_BYTES = 300 * 10**6


def recorder_option(file: Path) -> str:
    """The peer's recorder where there is one, so that the file favours its converter, not ours."""
    peer = machine.async_profiler("lib/libasyncProfiler.so")
    options = f"start,event=cpu,interval=200us,file={file}"
    return f"-agentpath:{peer}={options},chunktime=10s" if peer else (
        f"-agentpath:{machine.AGENT}={options}")


def unpack_module(sources: zipfile.ZipFile, module: str, folder: Path) -> Path:
    """Returns a file of the arguments that compile it."""
    files = [name for name in sources.namelist()
             if name.startswith(f"{module}/") and name.endswith(".java")
             and "module-info" not in name and "snippet-files" not in name]
    sources.extractall(folder, files)
    arguments = folder / f"{module}.txt"
    arguments.write_text("\n".join([f"--patch-module {module}={module} -nowarn -d out", *files]))
    return arguments


def find_or_make() -> Path:
    target = machine.scratch("javac-recording") / "javac.jfr"
    if target.exists():
        return target
    print(f"Recording {LEAST_BYTES // 10**6} MB of javac; this is done once.", file=sys.stderr)
    jdk = machine.jdk(25)
    with tempfile.TemporaryDirectory(dir=target.parent) as name:
        folder = Path(name).resolve()
        recording = folder / target.name
        with zipfile.ZipFile(jdk.home / "lib" / "src.zip") as sources:
            arguments = [unpack_module(sources, module, folder) for module in MODULES]
        command: list[str | Path] = [
            jdk.java, recorder_option(recording), "-cp", machine.WORKLOAD_CLASSES, "CompileUntil",
            recording, str(LEAST_BYTES), *arguments]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"javac failed:\n{result.stderr[-2000:]}")
        recording.rename(target)
    return target
