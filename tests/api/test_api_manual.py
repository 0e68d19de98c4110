"""The examples of docs/api.md, compiled and run as they stand there."""

import os
import re
import subprocess
from pathlib import Path

from support import machine
from support.process import fail_on_jvm_crash

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


def test_the_examples(ijen, jdk, tmp_path):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", MANUAL.read_text(), re.M | re.S)
    for language, text in blocks:
        if language == "java":
            (tmp_path / f"{re.search(r'public class ([A-Za-z]+)', text)[1]}.java").write_text(text)
        elif language == "c":
            (tmp_path / "codec.c").write_text(text)
    environment = {**os.environ, "IJEN": str(machine.BUILD), "JAVA_HOME": str(jdk.home),
                   "PATH": f"{jdk.home}/bin:{ijen.path.parent}:{os.environ['PATH']}"}
    shop, codec = (subprocess.run(["sh", "-ec", text], cwd=tmp_path, env=environment, text=True,
                                  capture_output=True)
                   for language, text in blocks if language == "sh")
    fail_on_jvm_crash(tmp_path)
    assert (shop.returncode, codec.returncode) == (0, 0), shop.stderr + codec.stderr

    requests = ijen.view("requests", tmp_path / "shop.jfr")
    assert {row["labels"]: row["outcome"] for row in requests} == {
        "customer=ann": "ok", "customer=bob": "failed"}
    assert re.search(r"price +ok +Shop.checkout +2", shop.stdout)
    assert re.search(r"ann +7.5", shop.stdout) and 'customer = "bob"' in shop.stdout
    assert "encode" in codec.stdout and "codec.Frame" in codec.stdout
