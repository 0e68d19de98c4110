#include "export/trace_file.h"

#include <inttypes.h>

char *trace_members_of(json_t *object) {
    char *text = json_dumps(object, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(15));
    memory_require(text != NULL);
    json_decref(object);
    return text;
}

json_t *trace_frame_name(const struct model *model, struct frame frame) {
    const char *label = model_method(model, frame.method)->label;
    return frame.line ? json_sprintf("%s:%d", label, (int)frame.line) : json_string(label);
}

static void put_fact(struct trace_file *file, const char *fact, uint64_t lane, json_t *args) {
    char *members = trace_members_of(json_pack("{ss so}", "name", fact, "args", args));
    fprintf(file->out, "{\"ph\":\"M\",\"pid\":1,\"tid\":%" PRIu64 ",%s}", lane, members);
    free(members);
}

void trace_file_begin(struct trace_file *file, const char *title) {
    fputs("{\"traceEvents\":[\n", file->out);
    put_fact(file, "process_name", 0, json_pack("{ss}", "name", title));
}

/* The start is text, because JavaScript's numbers cannot hold it. */
void trace_file_end(struct trace_file *file) {
    fprintf(file->out,
            "\n],\"displayTimeUnit\":\"ms\",\"otherData\":{\"version\":\"ijen " IJEN_VERSION
            "\",\"start_ns\":\"%" PRId64 "\"}}\n",
            file->origin_ns);
    map_free(&file->named_lanes);
}

static json_t *lane_name(const struct trace_file *file, uint32_t thread, unsigned slot) {
    const char *name = thread ? model_thread(file->model, thread)->name : "JVM";
    if (slot == TRACE_SLOT_CPU)
        return json_string(name);
    if (slot > TRACE_SLOT_EVENTS)
        return json_sprintf("%s (events %u)", name, slot - TRACE_SLOT_EVENTS + 1);
    return json_sprintf("%s (%s)", name, slot == TRACE_SLOT_WALL ? "wall" : "events");
}

uint64_t trace_file_lane(struct trace_file *file, uint32_t thread, unsigned slot) {
    uint64_t place = (uint64_t)thread * TRACE_SLOT_COUNT + slot;
    uint64_t lane = TRACE_SLOT_COUNT + place; /* Viewers give 0 and the pid their own meanings. */
    if (map_get(&file->named_lanes, lane))
        return lane;
    memory_require(map_put(&file->named_lanes, lane, 1));
    fputs(",\n", file->out);
    put_fact(file, "thread_name", lane, json_pack("{so}", "name", lane_name(file, thread, slot)));
    fputs(",\n", file->out);
    put_fact(file, "thread_sort_index", lane, json_pack("{sI}", "sort_index", (json_int_t)place));
    return lane;
}

/* A long recording has tens of millions of records: too many for fprintf. */
static void put_number(FILE *out, uint64_t number, int least_digits) {
    if (number >= 10 || least_digits > 1)
        put_number(out, number / 10, least_digits - 1);
    putc_unlocked((int)('0' + number % 10), out);
}

static void put_microseconds(FILE *out, const char *key, uint64_t ns) {
    fputs_unlocked(key, out);
    put_number(out, ns / NS_PER_US, 1);
    putc_unlocked('.', out);
    put_number(out, ns % NS_PER_US, 3);
}

void trace_file_put(struct trace_file *file, struct trace_record record) {
    FILE *out = file->out;
    int64_t start_ns = record.time_ns > file->origin_ns ? record.time_ns : file->origin_ns;
    uint64_t cut_ns = (uint64_t)start_ns - (uint64_t)record.time_ns;
    fputs_unlocked(",\n{\"ph\":\"", out);
    putc_unlocked(record.phase, out);
    fputs_unlocked("\",\"pid\":1,\"tid\":", out);
    put_number(out, record.lane, 1);
    put_microseconds(out, ",\"ts\":", (uint64_t)start_ns - (uint64_t)file->origin_ns);
    if (record.phase == 'X')
        put_microseconds(out, ",\"dur\":", max_u64((uint64_t)record.duration_ns, cut_ns) - cut_ns);
    putc_unlocked(',', out);
    fputs_unlocked(record.members, out);
    putc_unlocked('}', out);
    file->records++;
}
