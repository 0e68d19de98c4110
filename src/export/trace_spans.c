#include "export/trace_spans.h"

/* When this much waits, the earlier half is drawn. */
#define WINDOW_BYTES (32 * MIB)

struct span {
    int64_t start_ns, end_ns;
    uint32_t thread;
    char *members;
};

struct span_lane {
    int64_t last_start_ns;
    ARRAY(int64_t) ends; /* Of the slices that are open then, the outermost first. */
};

static struct span_lane *lane_of(struct trace_spans *spans, uint64_t id) {
    uint32_t found = map_get(&spans->lane_by_id, id);
    if (!found) {
        ARRAY_PUSH(spans->lanes, (struct span_lane){INT64_MIN});
        found = (uint32_t)spans->lanes.count;
        memory_require(map_put(&spans->lane_by_id, id, found));
    }
    return &spans->lanes.items[found - 1];
}

static bool try_lane(struct span_lane *lane, const struct span *span) {
    if (span->start_ns < lane->last_start_ns) /* What was open then is forgotten. */
        return false;
    size_t depth = lane->ends.count;
    while (depth > 0 && lane->ends.items[depth - 1] <= span->start_ns)
        depth--;
    if (depth > 0 && lane->ends.items[depth - 1] < span->end_ns)
        return false;
    lane->last_start_ns = span->start_ns;
    lane->ends.count = depth;
    ARRAY_PUSH(lane->ends, span->end_ns);
    return true;
}

static void draw(struct trace_spans *spans, const struct span *span) {
    bool is_instant = span->end_ns == span->start_ns;
    unsigned slot = TRACE_SLOT_EVENTS;
    uint64_t lane = trace_file_lane(spans->file, span->thread, slot);
    while (!is_instant && !try_lane(lane_of(spans, lane), span) && ++slot < TRACE_SLOT_COUNT)
        lane = trace_file_lane(spans->file, span->thread, slot);
    spans->crowded += slot == TRACE_SLOT_COUNT;
    trace_file_put(spans->file,
                   (struct trace_record){is_instant ? 'i' : 'X', lane, span->start_ns,
                                         span->end_ns - span->start_ns, span->members});
}

/* Of two that start together, the longer holds the other. */
static int compare_spans(const void *a, const void *b) {
    const struct span *x = a;
    const struct span *y = b;
    if (x->start_ns != y->start_ns)
        return x->start_ns < y->start_ns ? -1 : 1;
    return (x->end_ns < y->end_ns) - (x->end_ns > y->end_ns);
}

static size_t size_of(const struct span *span) {
    return sizeof *span + strlen(span->members);
}

static void draw_earliest(struct trace_spans *spans, size_t count) {
    struct span *waiting = spans->waiting.items;
    if (count == 0)
        return;
    qsort(waiting, spans->waiting.count, sizeof *waiting, compare_spans);
    for (size_t i = 0; i < count; i++) {
        draw(spans, &waiting[i]);
        spans->waiting_bytes -= size_of(&waiting[i]);
        free(waiting[i].members);
    }
    spans->waiting.count -= count;
    memmove(waiting, waiting + count, spans->waiting.count * sizeof *waiting);
}

void trace_spans_add(struct trace_spans *spans, uint32_t thread, int64_t time_ns,
                     int64_t duration_ns, json_t *object) {
    struct span span = {time_ns, .thread = thread, .members = trace_members_of(object)};
    if (__builtin_add_overflow(time_ns, duration_ns > 0 ? duration_ns : 0, &span.end_ns))
        span.end_ns = INT64_MAX;
    ARRAY_PUSH(spans->waiting, span);
    spans->added++;
    spans->waiting_bytes += size_of(&span);
    if (spans->waiting_bytes > WINDOW_BYTES)
        draw_earliest(spans, (spans->waiting.count + 1) / 2);
}

void trace_spans_finish(struct trace_spans *spans) {
    draw_earliest(spans, spans->waiting.count);
    for (size_t i = 0; i < spans->lanes.count; i++)
        free(spans->lanes.items[i].ends.items);
    free(spans->lanes.items);
    free(spans->waiting.items);
    map_free(&spans->lane_by_id);
}
