"""Writes small JFR and pprof files whose every byte a test controls. Shares no code with ijen."""

import struct

SECOND = 10**9
START_NS = 1_772_373_900 * SECOND  # 2026-03-01 14:05:00 UTC


def varint(value):
    value &= 2**64 - 1
    out = bytearray()
    while value >= 0x80 and len(out) < 8:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def string(text):
    data = text if isinstance(text, bytes) else (text or "").encode()
    return b"\0" if text is None else b"\3" + varint(len(data)) + data


def record(type_id, body):
    """With the size padded to four bytes, as the JVM writes it."""
    size = 4 + len(varint(type_id)) + len(body)
    padded = bytes(size >> 7 * i & 0x7F | (0x80 if i < 3 else 0) for i in range(4))
    return padded + varint(type_id) + body


ANNOTATIONS = {
    "@time": ("jdk.jfr.Timestamp", "TICKS"), "@ticks": ("jdk.jfr.Timespan", "TICKS"),
    "@ns": ("jdk.jfr.Timespan", "NANOSECONDS"), "@bytes": ("jdk.jfr.DataAmount", "BYTES"),
    "@weight": ("ijen.Weight", None), "@key": ("ijen.Key", None),
}
PRIMITIVES = {
    "long": varint, "int": lambda value: varint(value & 0xFFFFFFFF), "java.lang.String": string,
    "boolean": lambda value: bytes([value]), "float": struct.Struct(">f").pack,
}
# A field is "name type", then any annotations. `*` marks a pooled type, `[]` an array.
TEXT, THREAD, CLASS = "java.lang.String", "*java.lang.Thread", "*java.lang.Class"
STRUCTURES = {
    "java.lang.Thread": [f"osName {TEXT}", "osThreadId long", f"javaName {TEXT}",
                         "javaThreadId long"],
    "java.lang.Class": [f"name {TEXT}"],
    "jdk.types.Method": [f"type {CLASS}", f"name {TEXT}", f"descriptor {TEXT}"],
    "jdk.types.FrameType": [f"description {TEXT}"],
    "jdk.types.StackFrame": ["method *jdk.types.Method", "lineNumber int", "bytecodeIndex int",
                             "type *jdk.types.FrameType"],
    "jdk.types.StackTrace": ["truncated boolean", "frames jdk.types.StackFrame[]"],
}
TIME, STACK = "startTime long @time", "stackTrace *jdk.types.StackTrace"
SAMPLE = [TIME, f"sampledThread {THREAD}", STACK, f"state {TEXT}"]
INSTANT = [TIME, f"eventThread {THREAD}", STACK]
LASTING = [*INSTANT, "duration long @ticks"]
EVENTS = {
    "jdk.ExecutionSample": SAMPLE,
    "jdk.ActiveSetting": [TIME, "id long", f"name {TEXT}", f"value {TEXT}"],
    "profiler.WallClockSample": [*SAMPLE, "samples int", "timeSpan long @ticks"],
    "jdk.ObjectAllocationInNewTLAB": [*INSTANT, f"objectClass {CLASS}",
                                      "allocationSize long @bytes", "tlabSize long @bytes"],
    "jdk.ObjectAllocationSample": [*INSTANT, f"objectClass {CLASS}", "weight long @bytes"],
    "datadog.HeapLiveObject": [*INSTANT, f"objectClass {CLASS}", "size long", "weight float"],
    "jdk.ThreadPark": [*LASTING, f"parkedClass {CLASS}"],
    "jdk.MethodTrace": LASTING,
    "profiler.Malloc": [*INSTANT, "address long", "size long @bytes"],
    "profiler.Free": [*INSTANT, "address long"],
}


class Chunk:
    """One chunk of format 2.1. Times are given in seconds from its start."""

    def __init__(self, start_s=0, seconds=10, ticks_per_second=SECOND, start_ticks=0, first_id=10):
        self.clock = (START_NS + start_s * SECOND, seconds * SECOND, start_ticks, ticks_per_second)
        self.first_id = first_id
        self.types = dict.fromkeys(PRIMITIVES, ([], {}))
        for name, value in [*ANNOTATIONS.values(), ("ijen.Profile", "")]:
            self.declare(name, [] if value is None else [f"value {TEXT}"],
                         superType="java.lang.annotation.Annotation")
        for name, fields in STRUCTURES.items():
            self.declare(name, fields)
        for name, fields in EVENTS.items():
            self.declare_event(name, fields)
        self.pools = {}
        self.body = b""

    def declare(self, name, fields, **attributes):
        self.types[name] = ([field.split() for field in fields], attributes)

    def declare_event(self, name, fields, profile=None):
        self.declare(name, fields, superType="jdk.jfr.Event", profile=profile)

    def id_of(self, name):
        return self.first_id + list(self.types).index(name)

    def ticks(self, seconds):
        return round(seconds * self.clock[3])

    def encode(self, kind, value):
        if kind.endswith("[]"):
            return varint(len(value)) + b"".join(self.encode(kind[:-2], item) for item in value)
        if kind.startswith("*"):
            return varint(value or 0)
        if kind in PRIMITIVES:
            return PRIMITIVES[kind](value)
        return b"".join(self.encode(field[1], item)
                        for field, item in zip(self.types[kind][0], value, strict=True))

    def constant(self, kind, *values):
        pool = self.pools.setdefault(kind, {})
        return pool.setdefault(self.encode(kind, values), len(pool) + 1)

    def java_class(self, name):
        return self.constant("java.lang.Class", name)

    def thread(self, name, tid):
        return self.constant("java.lang.Thread", name, tid, name, tid + 1000)

    def frame(self, frame):
        """`pkg/Class.method:line`, or (class, method, descriptor)."""
        line = 0
        if isinstance(frame, str):
            name, _, line = frame.partition(":")
            frame = (*name.rsplit(".", 1), "()V")
        method = self.constant("jdk.types.Method", self.java_class(frame[0]), *frame[1:])
        return method, int(line or 0), 0, self.constant("jdk.types.FrameType", "JIT compiled")

    def stack(self, frames, truncated=False):
        """The root first."""
        frames = frames.split() if isinstance(frames, str) else frames
        return self.constant("jdk.types.StackTrace", truncated,
                             [self.frame(frame) for frame in reversed(frames)])

    def event(self, name, at, *values):
        fields = self.encode(name, (self.clock[2] + self.ticks(at), *values))
        self.body += record(self.id_of(name), fields)
        return self

    def on_stack(self, name, frames, *values, at=1, thread=("main", 1)):
        return self.event(name, at, self.thread(*thread), self.stack(frames), *values)

    def samples(self, frames, count=1, state="STATE_RUNNABLE", **where):
        for _ in range(count):
            self.on_stack("jdk.ExecutionSample", frames, state, **where)
        return self

    def settings(self, **values):
        for name, value in values.items():
            self.event("jdk.ActiveSetting", 0, self.id_of("jdk.ExecutionSample"), name, str(value))
        return self

    def pool_bytes(self):
        return varint(len(self.pools)) + b"".join(
            varint(self.id_of(kind)) + varint(len(pool))
            + b"".join(varint(key) + value for value, key in pool.items())
            for kind, pool in self.pools.items())

    def metadata(self):
        words = {}

        def element(tag, attributes, children=()):
            pairs = [str(word) for pair in attributes.items() if pair[1] is not None
                     for word in pair]
            numbers = [words.setdefault(word, len(words)) for word in (tag, *pairs)]
            numbers.insert(1, len(pairs) // 2)
            return b"".join(map(varint, [*numbers, len(children)])) + b"".join(children)

        def annotation(name, value):
            return element("annotation", {"class": self.id_of(name), "value": value})

        def field(name, kind, *notes):
            return element("field", {"name": name, "class": self.id_of(kind.strip("*[]")),
                                     "constantPool": "true" if "*" in kind else None,
                                     "dimension": 1 if "[]" in kind else None},
                           [annotation(*ANNOTATIONS[note]) for note in notes])

        classes = [
            element("class", {"name": name, "id": self.id_of(name),
                              "superType": extra.get("superType")},
                    [field(*parts) for parts in fields]
                    + ([annotation("ijen.Profile", extra["profile"])] if extra.get("profile")
                       else []))
            for name, (fields, extra) in self.types.items()]
        tree = element("root", {}, [element("metadata", {}, classes),
                                    element("region", {"locale": "en", "gmtOffset": 0})])
        return record(0, b"\0\0\1" + varint(len(words)) + b"".join(map(string, words)) + tree)

    def finish(self, pools=None, link=0):
        """The chunk's bytes. `pools` replaces the checkpoint's, `link` its link to the last."""
        checkpoint = record(1, b"\0\0" + varint(link) + b"\1" + (pools or self.pool_bytes()))
        pools_at = 68 + len(self.body)
        metadata_at = pools_at + len(checkpoint)
        metadata = self.metadata()
        header = struct.pack(">4sHH7qI", b"FLR\0", 2, 1, metadata_at + len(metadata), pools_at,
                             metadata_at, *self.clock, 1)
        return header + self.body + checkpoint + metadata

    __bytes__ = finish


def legacy_chunk(samples):
    """Format 0.9: that many samples of Old.work:7 on the thread `main`, at a period of 5 ms."""
    def text(value):
        return struct.pack(">H", len(value)) + value.encode()

    def counted(items):
        return struct.pack(">I", len(items)) + b"".join(items)

    def structure(*fields):
        return counted([text(name) + text("") * 2 + struct.pack(">BBIII", 0, data, pool, inner, 0)
                        for name, data, pool, inner in fields])

    def sized(type_id, body):
        return struct.pack(">II", len(body) + 8, type_id) + body

    boolean, i4, u4, i8, u8, utf8, array = 0, 5, 6, 7, 8, 11, 15
    structures = [
        structure(("sampledThread", u4, 7, 0), ("stackTrace", u8, 9, 0)),
        structure(("period", i8, 3, 0), ("id", i4, 0, 0)),
        structure(("name", utf8, 0, 0)),
        structure(("class", u8, 10, 0), ("name", utf8, 0, 0), ("signature", utf8, 0, 0)),
        structure(("truncated", boolean, 0, 0), ("frames", array, 0, 5)),
        structure(("method", u8, 32, 0), ("line", i4, 0, 0)),
    ]
    events = [struct.pack(">I", number) + text("") * 2 + text(path)
              + struct.pack(">4xII", index, 0)
              for index, (number, path) in enumerate([(60, "vm/prof/execution_sample"),
                                                      (61, "recordings/recording_setting")])]
    pools = [struct.pack(">I", number) + text(name) + text("") + struct.pack(">BI", key, index)
             for number, name, key, index in [(7, "Thread", u4, 2), (10, "Class", u8, 2),
                                              (32, "Method", u8, 3), (9, "StackTrace", u8, 4)]]
    producer = bytes(4) + text("") * 3 + b"".join(map(counted, ([], structures, events, pools)))
    constants = (struct.pack(">III", 7, 1, 44) + text("main")
                 + struct.pack(">IIQ", 10, 1, 1) + text("Old")
                 + struct.pack(">IIQQ", 32, 1, 1, 1) + text("work") + text("()V")
                 + struct.pack(">IIQBIQi", 9, 1, 1, 0, 1, 1, 7))
    body = (sized(60, struct.pack(">QIQ", 1000, 44, 1)) * samples
            + sized(61, struct.pack(">QQI", 0, 5, 60)) + sized(1, bytes(16) + constants))
    start_ms = START_NS // 10**6
    clock = struct.pack(">5Q", start_ms, start_ms + 10_000, 0, 1000, 0)
    return (b"FLR\0\0\0\0\x09" + struct.pack(">Q", 16 + len(body)) + body
            + sized(0, counted([producer]) + clock))


def pprof(types, samples, period=None):
    """`types` are (name, unit); `samples` map a stack, `root:line leaf:line`, to its values."""
    def field(number, value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        return varint(number << 3 | 2) + varint(len(value)) + value

    words, places = {"": 0}, {}

    def word(text):
        return words.setdefault(text, len(words))

    def value_type(name, unit):
        return field(1, word(name)) + field(2, word(unit))

    out = b"".join(field(1, value_type(*pair)) for pair in types)
    for stack, values in samples.items():
        ids = [places.setdefault(frame, len(places) + 1) for frame in reversed(stack.split())]
        out += field(2, field(1, b"".join(map(varint, ids))) + b"".join(field(2, v) for v in values)
                     + field(3, field(1, word("thread")) + field(2, word("worker"))))
    for frame, number in places.items():
        name, _, line = frame.partition(":")
        out += field(4, field(1, number) + field(4, field(1, number) + field(2, int(line or 0))))
        out += field(5, field(1, number) + field(2, word(name)))
    if period:
        out += field(11, value_type("cpu", "nanoseconds")) + field(12, period)
    return out + b"".join(field(6, text.encode()) for text in words)
