/* `live`: follows the sampled objects, and lists those that survive. Besides the list at each
 * dump and at the end there is one as often as the source's share of the file allows, which shows
 * growth over time, and is what remains of a JVM that is killed. */
#include "schema/events/live.h"
#include "agent/sources/alloc/objects.h"
#include "agent/sources/live/list.h"
#include "agent/vm/collections.h"
#include "agent/vm/vm.h"
#include "os/clock.h"

#include <stdlib.h>

enum {
    /* A list is thinned out to what this many seconds of the share pay for, with its stacks. */
    LIST_SECONDS = 60,
    NEW_EVENT_BYTES = 500,
    /* So much of the share may be spent ahead, so that the first lists come soon. */
    CREDIT_SECONDS = 20,
    NAME_BYTES = 48,
};

static struct {
    const struct source_run *run;
    struct census *census;
    int64_t bytes_per_second;
    int64_t listed_collection_ns;
    int64_t paid_until_ns;
    bool has_begun;
} live;

static bool start(const struct source_run *run, struct error *err) {
    const struct allocator *heap = objects_heap();
    struct census *census = calloc(1, sizeof *census);
    if (!census)
        return error_errno(err, "no memory for following objects");
    if (!watch_start(heap, run->world->vm.major_version, err) || !objects_start(run, err)) {
        watch_release();
        free(census);
        return false;
    }
    census->is_concurrent = heap->is_concurrent;
    census->start_ns = clock_now_ns();
    census->random = (uint64_t)census->start_ns;
    census->swept_pauses = collections_begun();
    live.run = run;
    live.census = census;
    live.bytes_per_second = plan_bytes_per_second(run->plan, SOURCE_ID_LIVE);
    live.listed_collection_ns = -1;
    live.paid_until_ns = 0;
    live.has_begun = false;
    return true;
}

static bool begin(const struct source_run *run, struct error *err) {
    return live.has_begun = objects_begin(run, err);
}

static bool on_sample(struct sink *sink, const struct sample *sample) {
    const struct heap_sample *taken = objects_sample_of(sample);
    if (!taken || taken->watch.kind == WATCH_NONE)
        return taken != NULL;
    if (!sink_wants_thread(sink, sample->event.thread)) {
        watch_end(&taken->watch);
        return true;
    }
    /* Most are gone by now. The death of a slow one tells the census of a collection. */
    if (taken->watch.kind != WATCH_SLOW && !watch_look(&taken->watch)) {
        watch_end(&taken->watch);
        return true;
    }
    char room[OBJECTS_NAME_BYTES];
    const char *name = objects_class_of(taken, room);
    census_add(live.census, &(struct census_object){taken->watch, sink_keep_stack(sink, sample),
                                                    name ? strdup(name) : NULL, taken->size,
                                                    sample->event.time_ns, sample->event.context});
    return true;
}

static void tell_what_is_unknown(void) {
    const struct source_run *run = live.run;
    if (live.census->collected_ns == 0)
        quality_note(run->quality, run->plan->sources[SOURCE_ID_LIVE].is_named ? "warning" : "live",
                     LIVE_TOO_EARLY);
    else if (live.census->whole_ns == 0)
        quality_note(run->quality, "live",
                     "only young collections were seen, so an object that died after it was "
                     "promoted may still count as live");
    if (watch_refusals() > 0)
        quality_set_total(run->quality, "live_samples_lost", watch_refusals());
}

static void on_flush(struct sink *sink, enum flush_kind kind) {
    struct census *census = live.census;
    if (!live.has_begun)
        return;
    census_sweep(census);
    int64_t now_ns = clock_now_ns();
    if (kind == FLUSH_REGULAR && (census->collected_ns == live.listed_collection_ns ||
                                  live.paid_until_ns - now_ns > CREDIT_SECONDS * NS_PER_S))
        return;
    size_t bytes =
        list_write(sink, census, (size_t)live.bytes_per_second * LIST_SECONDS / NEW_EVENT_BYTES);
    live.listed_collection_ns = census->collected_ns;
    live.paid_until_ns = (live.paid_until_ns > now_ns ? live.paid_until_ns : now_ns) +
                         (int64_t)bytes * NS_PER_S / live.bytes_per_second;
    if (kind == FLUSH_LAST)
        tell_what_is_unknown();
}

static size_t tick(void) {
    watch_tick();
    return objects_tick() + sizeof *live.census + (size_t)2 * CENSUS_POOL_SIZE * NAME_BYTES;
}

static void release(void) {
    census_clear(live.census);
    free(live.census);
    watch_release();
    objects_release();
}

const struct source SOURCE_LIVE = {
    .id = SOURCE_ID_LIVE,
    .needs_walker = true,
    .check = objects_check,
    .start = start,
    .on_thread_found = objects_on_thread_found,
    .begin = begin,
    .on_sample = on_sample,
    .on_flush = on_flush,
    .tick = tick,
    .stop = objects_stop,
    .release = release,
};
