"""Where things are on this machine, and what happens to a test when one is missing."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tools import jdks

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("IJEN_BUILD", ROOT / "build"))
# Other projects' recordings, which are not ours to commit. Tests that use them skip without it.
CORPUS = ROOT.parent / "shared" / "corpus"


def missing(what):
    """Skips the test; in CI, which must have everything, fails it."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI lacks {what}", pytrace=False)
    pytest.skip(f"needs {what}")


def require_program(name):
    return Path(shutil.which(name) or missing(f"the program {name}"))


def require_jdk(version):
    return jdks.find(version) or missing(f"JDK {version}. {jdks.HOW_TO_GET.format(version)}")


def corpus_files(folder):
    """The inputs in one folder of the corpus, for `parametrize`: one skip when it is absent."""
    files = sorted(p for p in (CORPUS / folder).glob("*") if not p.name.endswith(".expected.json"))
    absent = pytest.param(None, id="absent", marks=pytest.mark.skip(f"no corpus in {CORPUS}"))
    return [pytest.param(path, id=path.name) for path in files] or [absent]


def make(*arguments, check=True, build=BUILD):
    """Runs make apart from any make that started the tests, whose job slots it cannot reach."""
    env = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MFLAGS")}
    # make tells targets apart by their spelling, so spell the folder as the Makefile does.
    command = ["make", "--silent", f"BUILD={os.path.relpath(build, ROOT)}", *arguments]
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result
