#include "agent/recorder/recorder.h"

#include "agent/recorder/constants.h"
#include "os/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define FLUSH_PERIOD_NS (500 * NS_PER_MS)

enum {
    MAX_UNWRITTEN_BYTES = 512 << 10,
    /* A new chunk bounds the tables of constants, and lets readers work on chunks in parallel. */
    MAX_CHUNK_BYTES = 16 << 20,
    MAX_CHUNK_CONSTANTS = 180000,
    MAX_CHUNK_STACKS = 90000,
};

struct recorder {
    struct recorder_options options;
    const struct event_type *types[RECORDER_MAX_TYPES + QUALITY_TYPE_COUNT];
    struct lanes *lanes;
    pthread_t thread;
    int tid;
    atomic_bool stopping;
    atomic_bool failed;
    _Atomic uint64_t samples;
    _Atomic uint64_t file_bytes;
    _Atomic uint64_t flushes;
    _Atomic size_t other_memory_bytes;
    _Atomic int64_t other_cpu_ns;

    pthread_mutex_t lock; /* Guards the rest. */
    struct sites *sites;
    struct jfr_writer writer;
    struct constants constants;
    struct error failure;
    bool chunk_is_open;
    int64_t drained_at_ns;
    int64_t own_cpu_ns;
    uint64_t unloads;
    uint64_t ends[WALK_END_COUNT];
    uint64_t coarse;
    uint64_t with_gaps;
};

/* Ids go on from one recording to the next, so that files of one JVM can be joined with `cat`. */
static uint32_t last_ids[POOL_KIND_COUNT];

static void open_chunk(struct recorder *recorder) {
    if (recorder->chunk_is_open)
        return;
    recorder->chunk_is_open = true;
    /* Samples that are still in the lanes were taken since the last drain began. */
    jfr_writer_begin_chunk(&recorder->writer, recorder->drained_at_ns);
    constants_begin_chunk(&recorder->constants);
    quality_begin_chunk(recorder->options.quality);
    recorder->options.on_chunk(recorder->options.context, &recorder->writer,
                               recorder->drained_at_ns);
}

static void account(struct recorder *recorder) {
    struct quality *quality = recorder->options.quality;
    struct lanes_totals lanes = lanes_totals(recorder->lanes);
    quality_set_total(quality, "samples_taken", (int64_t)recorder->samples);
    quality_set_total(quality, "samples_lost", (int64_t)lanes.lost);
    quality_set_total(quality, "samples_cut_short",
                      (int64_t)(recorder->samples - recorder->ends[WALK_WHOLE]));
    quality_set_total(quality, "samples_with_gaps", (int64_t)recorder->with_gaps);
    quality_set_total(quality, "samples_coarse", (int64_t)recorder->coarse);
    for (size_t end = 0; end < WALK_END_COUNT; end++) {
        if (WALK_END_NAMES[end].metric && recorder->ends[end])
            quality_set_total(quality, WALK_END_NAMES[end].metric, (int64_t)recorder->ends[end]);
    }
    quality_set_total(quality, "sampling_cpu_ns", lanes.spent_ns);
    quality_set_total(quality, "profiler_cpu_ns",
                      lanes.spent_ns + recorder->own_cpu_ns + recorder->other_cpu_ns);
    size_t memory = lanes.memory_bytes + sites_memory_bytes(recorder->sites) +
                    constants_memory_bytes(&recorder->constants) +
                    jfr_pools_memory_bytes(&recorder->writer.pools) +
                    recorder->writer.out.capacity + recorder->other_memory_bytes;
    /* In steps, so that it is not written at every flush. */
    quality_level(quality, "agent_memory_bytes", (int64_t)(memory | 0xffff) + 1);
}

static void write_out(struct recorder *recorder) {
    if (recorder->failed)
        return;
    open_chunk(recorder);
    constants_describe_threads(&recorder->constants);
    account(recorder);
    quality_write(recorder->options.quality, &recorder->writer, clock_now_ns());
    struct jfr_writer *writer = &recorder->writer;
    if (!jfr_writer_flush(writer, &recorder->failure)) {
        recorder->failed = true;
        return;
    }
    recorder->file_bytes = writer->file_size;
    recorder->chunk_is_open = writer->file_size - writer->chunk_start < MAX_CHUNK_BYTES &&
                              writer->pools.ids.count < MAX_CHUNK_CONSTANTS &&
                              recorder->constants.stacks.count < MAX_CHUNK_STACKS;
}

static void consume(void *context, const struct sample *sample) {
    struct recorder *recorder = context;
    struct jfr_writer *writer = &recorder->writer;
    const char *filter = recorder->options.filter;
    if (filter[0] && !constants_thread_matches(&recorder->constants, sample->thread, filter))
        return;
    struct jfr_sample header = {.context = sample->context, .coarse = sample->coarse};
    for (uint32_t copy = 0; copy < sample->copies && !recorder->failed; copy++) {
        if (!header.stack) {
            open_chunk(recorder);
            header.thread = constants_thread(&recorder->constants, sample->thread);
            header.stack = constants_stack(&recorder->constants, sample);
        }
        jfr_writer_event(writer, sample->type, sample->time_ns, &header, sample->payload);
        header.repeated = true;
        recorder->samples++;
        recorder->ends[sample->end]++;
        recorder->coarse += sample->coarse;
        recorder->with_gaps += sample->has_gap;
        if (writer->out.size + jfr_pools_pending_bytes(&writer->pools) > MAX_UNWRITTEN_BYTES) {
            write_out(recorder);
            header.stack = 0; /* The chunk may have ended. */
        }
    }
}

static void drain(struct recorder *recorder) {
    struct error unused;
    struct sites *old = recorder->sites;
    /* Without memory for a new block, walks fail once the old one is full, and say so. */
    struct sites *fresh = sites_are_crowded(old) ? sites_create(&unused) : NULL;
    if (fresh) {
        lanes_set_sites(recorder->lanes, fresh);
        recorder->sites = fresh;
    }
    int64_t now_ns = clock_now_ns();
    lanes_drain(recorder->lanes, consume, recorder);
    recorder->drained_at_ns = now_ns;
    sites_prepare(recorder->sites);
    if (fresh) {
        sites_destroy(old);
        constants_forget_sites(&recorder->constants);
    }
}

static void flush(struct recorder *recorder) {
    uint64_t unloads = libraries_unload_count();
    if (unloads != recorder->unloads) {
        recorder->unloads = unloads;
        rule_cache_clear(recorder->sites->rules);
        native_names_forget_libraries(&recorder->constants.names);
    }
    drain(recorder);
    write_out(recorder);
    recorder->flushes++;
}

static void *run(void *context) {
    struct recorder *recorder = context;
    int64_t due_ns = clock_now_ns() + FLUSH_PERIOD_NS;
    while (!recorder->stopping) {
        lanes_wait(recorder->lanes, due_ns - clock_now_ns());
        pthread_mutex_lock(&recorder->lock);
        if (clock_now_ns() >= due_ns) {
            due_ns = clock_now_ns() + FLUSH_PERIOD_NS;
            flush(recorder);
        } else {
            drain(recorder);
        }
        recorder->own_cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        pthread_mutex_unlock(&recorder->lock);
    }
    return NULL;
}

static void destroy(struct recorder *recorder) {
    memcpy(last_ids, recorder->writer.pools.last_id, sizeof last_ids);
    constants_free(&recorder->constants);
    jfr_writer_free(&recorder->writer);
    sites_destroy(recorder->sites);
    lanes_destroy(recorder->lanes);
    free(recorder);
}

static bool begin_file(struct recorder *recorder, struct error *err) {
    if (ftruncate(recorder->options.fd, 0) != 0)
        return error_errno(err, "cannot write the recording");
    write_out(recorder);
    if (recorder->failed)
        *err = recorder->failure;
    return !recorder->failed;
}

struct recorder *recorder_start(const struct recorder_options *options, struct error *err) {
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder) {
        error_errno(err, "no memory for the recorder");
        return NULL;
    }
    recorder->options = *options;
    pthread_mutex_init(&recorder->lock, NULL);
    struct jfr_writer *writer = &recorder->writer;
    *writer = (struct jfr_writer){.fd = options->fd, .types = recorder->types};
    memcpy(writer->pools.last_id, last_ids, sizeof last_ids);
    for (size_t i = 0; i < QUALITY_TYPE_COUNT; i++)
        recorder->types[writer->type_count++] = QUALITY_TYPES[i];
    for (size_t i = 0; i < options->type_count && i < RECORDER_MAX_TYPES; i++)
        recorder->types[writer->type_count++] = options->types[i];
    recorder->constants.pools = &writer->pools;
    recorder->unloads = libraries_unload_count();
    recorder->drained_at_ns = clock_now_ns();

    recorder->lanes = lanes_create(options->max_ids, err);
    recorder->sites = recorder->lanes ? sites_create(err) : NULL;
    if (recorder->sites && begin_file(recorder, err)) {
        lanes_set_sites(recorder->lanes, recorder->sites);
        errno = thread_start(&recorder->thread, "ijen-recorder", run, recorder);
        if (errno == 0) {
            recorder->tid = thread_id_of(recorder->thread);
            return recorder;
        }
        error_errno(err, "cannot start the recorder's thread");
    }
    destroy(recorder);
    return NULL;
}

struct lanes *recorder_lanes(struct recorder *recorder) {
    return recorder->lanes;
}

int recorder_thread_id(const struct recorder *recorder) {
    return recorder->tid;
}

struct recorder_progress recorder_progress(const struct recorder *recorder) {
    return (struct recorder_progress){recorder->samples, recorder->file_bytes, recorder->flushes,
                                      recorder->failed};
}

void recorder_set_other_use(struct recorder *recorder, size_t memory_bytes, int64_t cpu_ns) {
    recorder->other_memory_bytes = memory_bytes;
    recorder->other_cpu_ns = cpu_ns;
}

bool recorder_seal(struct recorder *recorder, uint64_t *size, struct error *err) {
    pthread_mutex_lock(&recorder->lock);
    flush(recorder);
    recorder->chunk_is_open = false;
    bool sealed = !recorder->failed;
    if (sealed)
        *size = recorder->file_bytes;
    else
        *err = recorder->failure;
    pthread_mutex_unlock(&recorder->lock);
    return sealed;
}

bool recorder_stop(struct recorder *recorder, struct recorder_progress *last, struct error *err) {
    recorder->stopping = true;
    lanes_wake(recorder->lanes);
    pthread_join(recorder->thread, NULL);
    uint64_t size;
    bool sealed = recorder_seal(recorder, &size, err);
    *last = recorder_progress(recorder);
    destroy(recorder);
    return sealed;
}
