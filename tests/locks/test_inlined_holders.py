"""C2 does not describe the code by which an inlined method leaves a contended monitor."""

import collections
import time

HOLDERS = {"InlinedHolders": "InlinedHolders.reserve", "java.util.HashMap": "InlinedHolders.name",
           "java.lang.Class": "InlinedHolders.post"}
ONLY_C2 = ["-XX:-TieredCompilation", "-Xbatch", "-XX:CompileCommand=quiet",
           "-XX:CompileCommand=dontinline,InlinedHolders::handle"]


def test_each_monitor_is_blamed_on_the_method_that_takes_it(jdk, ijen, start_jvm, tmp_path):
    jvm = start_jvm(jdk, "InlinedHolders", options=[*ONLY_C2, ijen.agent_option("")])
    jvm.read_line("ready")
    ijen("start", "-e", "lock", jvm.pid)
    time.sleep(0.7)
    ijen("stop", "-f", tmp_path / "run.jfr", jvm.pid)
    waits = collections.defaultdict(collections.Counter)
    for row in ijen.view("locks", tmp_path / "run.jfr"):
        waits[row["class"]][row["holder_site"]] += row["wait_ns"]
    for lock, holder in HOLDERS.items():
        assert waits[lock][holder] > 0.8 * sum(waits[lock].values()), waits
