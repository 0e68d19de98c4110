"""Each profile format, decoded by a reader that is not ijen's, and checked against its rules."""

import collections
import functools
import gzip
import json
import os
import subprocess
from decimal import Decimal

import jsonschema
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from support import machine

PROTO_FOLDER = machine.ROOT / "src/schema/proto"

# `frames` has the leaf first, each as (name, line).
Sample = collections.namedtuple("Sample", "frames weight labels")
Profile = collections.namedtuple("Profile", "unit samples facts")
Slice = collections.namedtuple("Slice", "lane name category start_ns end_ns args frames")


@functools.lru_cache(maxsize=None)
def _message(folder, file, name):
    packed = subprocess.run([machine.require_program("protoc"), f"-I{folder}", "--include_imports",
                             "-o/dev/stdout", file], capture_output=True, check=True).stdout
    pool = descriptor_pool.DescriptorPool()
    for described in descriptor_pb2.FileDescriptorSet.FromString(packed).file:
        pool.Add(described)
    return message_factory.MessageFactory(pool).GetPrototype(pool.FindMessageTypeByName(name))


def go_pprof(*arguments, text=True):
    done = subprocess.run([machine.require_program("go"), "tool", "pprof", *arguments],
                          capture_output=True, text=text)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout


def pprof(path):
    """Go's pprof reads and validates the file; what is decoded here is the copy that it writes."""
    raw = gzip.decompress(go_pprof("-proto", "-addresses", path, text=False))
    data = _message(PROTO_FOLDER, "pprof.proto", "pprof.Profile").FromString(raw)
    text = data.string_table
    names = {function.id: text[function.name] for function in data.function}
    frames = {place.id: (names[place.line[0].function_id], place.line[0].line)
              for place in data.location}
    samples = [Sample(tuple(frames[id] for id in sample.location_id), sample.value[-1],
                      {text[label.key]: text[label.str] or label.num for label in sample.label})
               for sample in data.sample]
    totals = {text[kind.type]: sum(sample.value[i] for sample in data.sample)
              for i, kind in enumerate(data.sample_type)}
    return Profile(text[data.sample_type[-1].unit], samples,
                   dict(totals=totals, period=data.period, start=data.time_nanos,
                        duration=data.duration_nanos))


def otlp(path):
    """By OpenTelemetry's own definitions when OTEL_PROTO_HOME names a copy of them."""
    home = os.environ.get("OTEL_PROTO_HOME")
    definition = ((home, "opentelemetry/proto/profiles/v1development/profiles.proto",
                   "opentelemetry.proto.profiles.v1development.ProfilesData") if home
                  else (PROTO_FOLDER, "otlp.proto", "otlp.ProfilesData"))
    data = _message(*definition).FromString(path.read_bytes())
    size = data.ByteSize()
    data.DiscardUnknownFields()
    assert data.ByteSize() == size
    tables = data.dictionary
    text = tables.string_table
    assert text[0] == "" and len(set(text)) == len(text)
    assert (tables.link_table[0].trace_id, tables.link_table[0].span_id) == (bytes(16), bytes(8))
    for name in ("mapping", "location", "function", "attribute", "stack"):
        assert getattr(tables, f"{name}_table")[0].ByteSize() == 0
    frames = [(text[tables.function_table[line.function_index].name_strindex], line.line)
              for place in tables.location_table[1:] for line in place.lines]
    profile, = data.resource_profiles[0].scope_profiles[0].profiles

    def decode(sample):
        attributes = (tables.attribute_table[i] for i in sample.attribute_indices)
        stack = tables.stack_table[sample.stack_index].location_indices
        return Sample(tuple(frames[i - 1] for i in stack), *sample.values,
                      {text[each.key_strindex]: each.value.string_value or each.value.int_value
                       for each in attributes})
    return Profile(text[profile.sample_type.unit_strindex], [decode(s) for s in profile.samples],
                   dict(period=profile.period, start=profile.time_unix_nano,
                        duration=profile.duration_nano))


@functools.lru_cache(maxsize=None)
def _speedscope_schema():
    path = machine.ROOT / "node_modules/speedscope/dist/release/file-format-schema.json"
    if not path.exists():
        machine.missing("the npm package speedscope; `make setup-test` installs it")
    return jsonschema.Draft7Validator(json.loads(path.read_text()))


def speedscope(path):
    data = json.loads(path.read_bytes().decode())
    # The validator is slow, and the samples of a profile are all alike.
    shortened = [{**each, "samples": each["samples"][:20]} for each in data["profiles"]]
    _speedscope_schema().validate({**data, "profiles": shortened})
    frames = [(frame["name"], frame.get("line", 0)) for frame in data["shared"]["frames"]]
    samples = [Sample(tuple(frames[i] for i in reversed(stack)), weight, {"profile": each["name"]})
               for each in data["profiles"]
               for stack, weight in zip(each["samples"], each["weights"], strict=True)]
    return Profile(data["profiles"][0]["unit"].replace("none", "count"), samples, {})


class Trace:
    """Checks what viewers insist on: no time before 0, and slices that nest on each lane."""

    def __init__(self, path):
        data = json.loads(path.read_bytes().decode(), parse_float=Decimal)
        origin = int(data["otherData"]["start_ns"])
        self.stacks, self.events, self.counters = [], [], collections.defaultdict(list)
        lanes, open_slices, latest, spans = {}, {}, {}, collections.defaultdict(list)
        for record in data["traceEvents"]:
            phase, lane, name = record["ph"], record["tid"], record["name"]
            if phase == "M":
                if name == "thread_name":
                    lanes[lane], open_slices[lane] = record["args"]["name"], []
                continue
            assert record["ts"] >= 0
            time = origin + int(record["ts"] * 1000)
            if phase == "C":
                self.counters[name].append((time, *record["args"].values()))
            elif phase in "Xi":
                end = time + int(record.get("dur", 0) * 1000)
                self.events.append(
                    Slice(lanes[lane], name, record["cat"], time, end, record["args"], ()))
                spans[lane] += [(time, -end)] * (phase == "X")
            else:
                assert time >= latest.get(lane, 0)
                latest[lane] = time
                if phase == "B":
                    open_slices[lane].append((name, time))
                    continue
                frames = tuple(frame for frame, _ in reversed(open_slices[lane]))
                opened, start = open_slices[lane].pop()
                assert opened == name
                self.stacks.append(
                    Slice(lanes[lane], name, record["cat"], start, time, record["args"], frames))
        assert not any(open_slices.values())
        for on_lane in spans.values():
            ends = []
            for start, end in sorted(on_lane):
                while ends and ends[-1] <= start:
                    ends.pop()
                assert not ends or -end <= ends[-1]
                ends.append(-end)

    def samples(self, category):
        return sum(each.args["samples"] for each in self.stacks
                   if each.category == category and len(each.frames) == 1)
