"""A large recording of real work: javac compiling the JDK's own modules, one run after another.

Every run is a new JVM and a new chunk, so no two chunks are alike. Runs are kept between
benchmarks, since together they take some minutes.
"""

from __future__ import annotations

import itertools
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from bench.support import machine

MODULES = ("java.xml", "jdk.compiler", "java.desktop", "jdk.javadoc", "java.management")


def recorder_option(file: Path) -> str:
    """The peer's recorder where there is one, so that the file favours its converter, not ours."""
    peer = machine.async_profiler("lib/libasyncProfiler.so")
    return f"-agentpath:{peer or machine.AGENT}=start,event=cpu,interval=200us,file={file}"


def record_one_run(module: str, target: Path) -> None:
    home = machine.jdk(25).home
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(home / "lib" / "src.zip") as src:
        folder = Path(name)
        sources = [entry for entry in src.namelist()
                   if entry.startswith(f"{module}/") and entry.endswith(".java")
                   and "module-info" not in entry and "snippet-files" not in entry]
        src.extractall(folder, sources)
        (folder / "sources.txt").write_text("\n".join(sources))
        command = [str(home / "bin" / "javac"), f"-J{recorder_option(folder / 'run.jfr')}",
                   "--patch-module", f"{module}={module}", "-nowarn", "-d", "classes",
                   "@sources.txt"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"javac failed on {module}:\n{result.stderr[-2000:]}")
        shutil.move(folder / "run.jfr", target)


def runs(least_bytes: int) -> list[Path]:
    """Recordings of single runs that together have at least that size."""
    files: list[Path] = []
    for number, module in enumerate(itertools.cycle(MODULES)):
        size = sum(file.stat().st_size for file in files)
        if size >= least_bytes:
            break
        files.append(machine.scratch("javac-runs") / f"{number:03}-{module}.jfr")
        if not files[-1].exists():
            print(f"Recording javac: {size // 10**6} of {least_bytes // 10**6} MB", file=sys.stderr)
            record_one_run(module, files[-1])
    return files


def join(files: list[Path], target: Path) -> Path:
    with target.open("wb") as out:
        for file in files:
            with file.open("rb") as part:
                shutil.copyfileobj(part, out)
    return target
