/* Files and sockets. A call passes from hooks.c through call.c, tally.c and sums.c to the file. */
#include "agent/sources/io/hooks.h"
#include "agent/sources/io/sums.h"
#include "agent/sources/io/tally.h"

enum { FLUSHES_PER_AGE = 8 };

static struct {
    struct quality *quality;
    uint32_t recordings;
    uint32_t flushes;
} io;

static void release(void) {
    sums_destroy();
    tally_destroy();
    targets_destroy();
}

static bool start(const struct source_run *run, struct error *err) {
    io.quality = run->quality;
    if (descriptors_reset(err) && targets_create(err) && tally_create(run, err) &&
        sums_create(run, err))
        return true;
    release();
    return false;
}

static bool begin(const struct source_run *run, struct error *err) {
    (void)run;
    (void)err;
    io_hooks_install();
    descriptors_find_listeners();
    io_recording = ++io.recordings;
    return true;
}

static void on_flush(struct sink *sink, enum flush_kind kind) {
    tally_on_flush(sink, kind);
    sums_flush(sink, kind);
    if (++io.flushes % FLUSHES_PER_AGE == 0)
        descriptors_age();
    quality_set_total(io.quality, "io_targets_folded", (int64_t)targets_folded());
    if (io_recording && io_hooks_foreign())
        quality_note(io.quality, "io",
                     "another agent has redirected some libraries' I/O calls, which are left out");
}

static size_t tick(void) {
    return targets_memory_bytes() + tally_memory_bytes() + sums_memory_bytes();
}

static void stop(void) {
    io_recording = 0;
}

const struct source SOURCE_IO = {
    .id = SOURCE_ID_IO,
    .needs_walker = true,
    .start = start,
    .begin = begin,
    .on_sample = tally_on_sample,
    .on_flush = on_flush,
    .tick = tick,
    .stop = stop,
    .release = release,
};
