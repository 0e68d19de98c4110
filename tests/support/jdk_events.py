"""Recordings as the JDK's own reader sees them."""

import collections
import subprocess

from support.machine import ROOT

# `frames` has the leaf first, each as Class.method:line. `fields` is text.
Event = collections.namedtuple("Event", "type type_id time_ns duration_ns thread frames fields")


class JdkReader:
    def __init__(self, jdk, classes):
        self.jdk, self.classes = jdk, classes
        subprocess.run([jdk.javac, "-d", classes, ROOT / "tests/exports/ListEvents.java"],
                       check=True)

    def __call__(self, path, *types):
        done = subprocess.run([self.jdk.java, "-XX:TieredStopAtLevel=1", "-cp", self.classes,
                               "ListEvents", path], capture_output=True, timeout=120)
        assert done.returncode == 0, done.stderr.decode()
        rows = (line.split("\t") for line in done.stdout.decode().split("\n")[:-1])
        return [Event(name, int(number), int(time), int(duration), thread,
                      tuple(filter(None, frames.split(";"))), fields)
                for name, number, time, duration, thread, frames, fields in rows
                if not types or name in types]

    def summary(self, path):
        """The counts that `jfr summary` gives, by type."""
        text = subprocess.run([self.jdk.jfr, "summary", path], capture_output=True, text=True,
                              check=True).stdout
        counts = collections.Counter()
        for line in text.split("=\n")[1].splitlines():
            name, count, _ = line.rsplit(None, 2)
            if name.split(".")[-1].lower() not in ("metadata", "checkpoint"):
                counts[name.strip()] += int(count)
        return +counts


def methods(event):
    return tuple(frame.rsplit(":", 1)[0] for frame in event.frames)
