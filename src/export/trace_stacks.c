#include "export/trace_stacks.h"

#include "base/buffer.h"
#include "export/number.h"
#include "model/stacks.h"
#include "query/samples.h"

#include <inttypes.h>
#include <math.h>

/* Samples arrive roughly in order. When this many wait, the earlier half is drawn. */
enum { WINDOW_SAMPLES = 1 << 20 };

/* For inputs that only count their samples. */
#define NOMINAL_SAMPLE_NS NS_PER_MS
/* Keeps sums of times from overflowing, whatever a file claims. */
#define MAX_NS (INT64_C(1) << 61)

struct waiting {
    int64_t time_ns;
    double length_ns;
    double count;
    uint32_t thread, node;
};

struct open_slice {
    uint32_t node;
    double count;
};

struct lane {
    uint64_t id;
    ARRAY(struct open_slice) open; /* The root first. */
    int64_t sample_ns;             /* The last sample's own time. */
    int64_t start_ns, end_ns;      /* Where it was drawn. */
    int64_t reach_ns;              /* A sample up to here continues its slices. */
};

struct chart {
    struct trace_file *file;
    const struct query *query;
    struct sample_totals totals;
    enum trace_slot slot;
    struct stack_table stacks;
    ARRAY(struct waiting) waiting;
    ARRAY(struct lane) lanes; /* By thread. */
    ARRAY(struct frame) frames;
    ARRAY(uint32_t) path;
    ARRAY(char *) names;
    struct map name_by_frame; /* The index in `names`, plus 1. */
    struct buffer members;
    uint64_t samples, samples_late, samples_queued;
};

static const char *name_of(struct chart *chart, uint32_t node) {
    struct frame frame = chart->stacks.nodes.items[node].frame;
    uint32_t found = map_get(&chart->name_by_frame, frame_key(frame));
    if (!found) {
        ARRAY_PUSH(chart->names, trace_members_of(json_pack(
                                     "{so ss}", "name", trace_frame_name(chart->file->model, frame),
                                     "cat", chart->totals.profile.name)));
        found = (uint32_t)chart->names.count;
        memory_require(map_put(&chart->name_by_frame, frame_key(frame), found));
    }
    return chart->names.items[found - 1];
}

/* Pairs of 'B' and 'E', because viewers cannot tell which of two equal 'X' slices is the caller. */
static void close_slices(struct chart *chart, struct lane *lane, size_t depth, int64_t time_ns) {
    for (; lane->open.count > depth; lane->open.count--) {
        struct open_slice *slice = &lane->open.items[lane->open.count - 1];
        const char *name = name_of(chart, slice->node);
        chart->members.size = 0;
        buffer_append(&chart->members, name, strlen(name));
        buffer_printf(&chart->members, ",\"args\":{\"samples\":%s}",
                      number_text(slice->count).text);
        trace_file_put(chart->file, (struct trace_record){'E', lane->id, time_ns, 0,
                                                          buffer_text(&chart->members)});
        if (lane->open.count > 1)
            slice[-1].count += slice->count;
    }
}

/* Lists the sample's nodes, the leaf first, and returns how many of them are open already. */
static size_t trace_path(struct chart *chart, const struct lane *lane, uint32_t leaf) {
    chart->path.count = 0;
    for (uint32_t node = leaf; node != 0; node = chart->stacks.nodes.items[node].parent)
        ARRAY_PUSH(chart->path, node);
    size_t shared = 0;
    while (shared < lane->open.count && shared < chart->path.count &&
           lane->open.items[shared].node == chart->path.items[chart->path.count - 1 - shared])
        shared++;
    return shared;
}

static int64_t bounded(double ns) {
    return ns > 0 ? (int64_t)fmin(ns, (double)MAX_NS) : 0;
}

/* A sample lasts for its weight, or until the next one. Samples of one instant, such as a timer's
 * overruns, follow each other. */
static void draw(struct chart *chart, const struct waiting *sample) {
    ARRAY_EXTEND(chart->lanes, (size_t)sample->thread + 1);
    struct lane *lane = &chart->lanes.items[sample->thread];
    bool is_first = lane->id == 0;
    if (is_first)
        lane->id = trace_file_lane(chart->file, sample->thread, chart->slot);
    size_t shared = trace_path(chart, lane, sample->node);
    int64_t start_ns = sample->time_ns > lane->start_ns ? sample->time_ns : lane->start_ns;
    bool is_repeat = false;
    if (!is_first && sample->time_ns == lane->sample_ns) {
        is_repeat = shared == chart->path.count && shared == lane->open.count;
        start_ns = lane->end_ns;
        chart->samples_queued += shared < chart->path.count;
    }
    chart->samples_late += sample->time_ns < lane->sample_ns;
    if (start_ns > lane->reach_ns) {
        close_slices(chart, lane, 0, lane->end_ns);
        shared = 0;
    }
    close_slices(chart, lane, shared, start_ns);
    for (size_t i = chart->path.count - shared; i-- > 0;) {
        uint32_t node = chart->path.items[i];
        ARRAY_PUSH(lane->open, (struct open_slice){node});
        trace_file_put(chart->file,
                       (struct trace_record){'B', lane->id, start_ns, 0, name_of(chart, node)});
    }
    if (lane->open.count > 0)
        lane->open.items[lane->open.count - 1].count += sample->count;
    lane->sample_ns = sample->time_ns;
    if (!is_repeat) /* It drew nothing, so the next sample may still cut it short. */
        lane->start_ns = start_ns;
    lane->end_ns = (int64_t)min_u64(start_ns + bounded(sample->length_ns), 2 * MAX_NS);
    lane->reach_ns = lane->end_ns + bounded(sample->length_ns / fmax(sample->count, 1) / 2);
}

static int compare_waiting(const void *a, const void *b) {
    const struct waiting *x = a;
    const struct waiting *y = b;
    if (x->time_ns != y->time_ns)
        return x->time_ns < y->time_ns ? -1 : 1;
    return (x->node > y->node) - (x->node < y->node);
}

static void draw_earliest(struct chart *chart, size_t count) {
    struct waiting *waiting = chart->waiting.items;
    if (count == 0)
        return;
    qsort(waiting, chart->waiting.count, sizeof *waiting, compare_waiting);
    for (size_t i = 0; i < count && !ferror(chart->file->out); i++)
        draw(chart, &waiting[i]);
    chart->waiting.count -= count;
    memmove(waiting, waiting + count, chart->waiting.count * sizeof *waiting);
}

static void take(void *context, const struct sample *sample) {
    struct chart *chart = context;
    /* The lane stands for the root that -t adds. A method is one slice in any tier. */
    chart->frames.count = 0;
    for (uint32_t i = chart->query->selection.by_thread; i < sample->stack.depth; i++) {
        struct frame frame = sample->stack.frames[i];
        ARRAY_PUSH(chart->frames, (struct frame){frame.method, frame.line});
    }
    struct stack stack = {chart->frames.items, (uint32_t)chart->frames.count};
    bool is_timed = chart->totals.profile.unit == UNIT_NANOSECONDS;
    struct waiting waiting = {
        .time_ns = sample->time_ns < 0 ? 0 : (int64_t)min_u64(sample->time_ns, MAX_NS),
        .length_ns = is_timed ? sample->weight : sample->count * NOMINAL_SAMPLE_NS,
        .count = sample->count,
        .thread = sample->thread,
        .node = stack_table_intern(&chart->stacks, stack, NULL),
    };
    if (waiting.time_ns == 0)
        waiting.time_ns = chart->file->origin_ns;
    ARRAY_PUSH(chart->waiting, waiting);
    chart->samples++;
    if (chart->waiting.count == WINDOW_SAMPLES)
        draw_earliest(chart, WINDOW_SAMPLES / 2);
}

static void finish(struct chart *chart) {
    struct recording *recording = chart->query->recording;
    draw_earliest(chart, chart->waiting.count);
    for (size_t i = 0; i < chart->lanes.count; i++) {
        struct lane *lane = &chart->lanes.items[i];
        close_slices(chart, lane, 0, lane->end_ns);
        free(lane->open.items);
    }
    if (chart->samples > 0 &&
        (recording->end_ns == 0 || chart->samples_queued > chart->samples / 2))
        recording_warn(recording, "the samples have no times of their own, so they are laid end "
                                  "to end and their order means nothing");
    if (chart->samples_late > 0)
        recording_warn(recording,
                       "%" PRIu64 " samples are far out of order and are drawn too late; give the "
                       "inputs in order of time",
                       chart->samples_late);
}

bool trace_stacks_draw(struct trace_file *file, struct query *query, const char *profile,
                       struct error *err) {
    struct chart chart = {file, query,
                          .slot = strcmp(profile, "wall") == 0 ? TRACE_SLOT_WALL : TRACE_SLOT_CPU};
    struct sample_request request = {profile, SAMPLES_TIMED | SAMPLES_SHAPED, take, &chart};
    bool ok = query_samples(query, &request, &chart.totals, err);
    finish(&chart);
    for (size_t i = 0; i < chart.names.count; i++)
        free(chart.names.items[i]);
    free((void *)chart.names.items);
    free(chart.waiting.items);
    free(chart.lanes.items);
    free(chart.frames.items);
    free(chart.path.items);
    stack_table_free(&chart.stacks);
    map_free(&chart.name_by_frame);
    buffer_free(&chart.members);
    return ok;
}
