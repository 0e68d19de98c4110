/* Native memory. An allocation passes from hooks.c through picker.c to owners.c, and blocks.c
 * tells that when it is freed. */
#include "agent/sources/nativemem/blocks.h"
#include "agent/sources/nativemem/hooks.h"
#include "agent/sources/nativemem/owners.h"
#include "agent/sources/nativemem/picker.h"

static struct quality *quality;

static bool start(const struct source_run *run, struct error *err) {
    quality = run->quality;
    return blocks_reset(err) && owners_create(run, err);
}

static bool begin(const struct source_run *run, struct error *err) {
    (void)err;
    /* Every free is hooked before any block is followed. */
    nativemem_hooks_install(&run->world->libraries.resident[LIBRARY_JVM]);
    picker_start(run->world, run->plan->sources[SOURCE_ID_NATIVEMEM].setting);
    return true;
}

static void on_flush(struct sink *sink, enum flush_kind kind) {
    owners_on_flush(sink, kind);
    picker_cool();
    if (picker_interval && nativemem_hooks_foreign())
        quality_note(quality, "warning",
                     "some libraries' calls to malloc lead to another agent or allocator; their "
                     "native memory is left out, and what they free may be shown as unfreed");
}

static size_t tick(void) {
    return blocks_memory_bytes() + owners_memory_bytes();
}

static void stop(void) {
    picker_interval = 0;
}

static void release(void) {
    struct error unused;
    bool is_empty = blocks_reset(&unused);
    (void)is_empty; /* Only the first time can fail. */
    owners_destroy();
}

const struct source SOURCE_NATIVEMEM = {
    .id = SOURCE_ID_NATIVEMEM,
    .needs_walker = true,
    .start = start,
    .begin = begin,
    .on_sample = owners_on_sample,
    .on_flush = on_flush,
    .tick = tick,
    .stop = stop,
    .release = release,
};
