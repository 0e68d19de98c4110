"""The workload Happenings, and recordings as the JDK's `jfr` prints them."""

import collections
import datetime
import json
import re
import subprocess
import time


def ask(jvm, *lines):
    """Has Happenings do each, and returns its last answer."""
    for line in lines:
        jvm.send(line)
        answer = jvm.read_line("done ")
    return answer[len("done "):].strip()


def printed(jdk, path, *types):
    """The values of those events, by type, in the order of time."""
    done = subprocess.run([jdk.jfr, "-J-XX:TieredStopAtLevel=1", "print", "--json", "--events",
                           ",".join(types), path], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    events = collections.defaultdict(list)
    for event in json.loads(done.stdout.decode(errors="replace"))["recording"]["events"]:
        events[event["type"]].append(event["values"])
    return {name: sorted(events[name], key=millis) for name in types}


def millis(event):
    whole, fraction, zone = re.fullmatch(r"(.*:\d\d)(\.\d+)?(Z|[-+][\d:]+)",
                                         event["startTime"]).groups()
    moment = datetime.datetime.fromisoformat(whole + zone.replace("Z", "+00:00"))
    return (moment.timestamp() + float(fraction or 0)) * 1000


def counts(ijen, path):
    return collections.Counter({row["type"]: row["count"] for row in ijen.view("events", path)})


def await_event(ijen, path, name, count=1):
    """Until the growing file holds that many."""
    deadline = time.monotonic() + 60
    while counts(ijen, path)[name] < count:
        assert time.monotonic() < deadline, f"{path} has no {count} of {name}"
        time.sleep(0.2)
