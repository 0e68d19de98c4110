#include "agent/session/recording.h"

#include "agent/recorder/recorder.h"
#include "agent/session/identity.h"
#include "agent/sources/source.h"
#include "agent/vm/precision.h"
#include "agent/vm/threads.h"
#include "agent/vm/world.h"
#include "os/thread.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const struct source *const SOURCES[] = {&SOURCE_CPU, &SOURCE_CPU_AT_SAFEPOINTS};

struct recording {
    struct plan plan;
    struct quality quality;
    struct identity identity;
    struct source_run run;
    const struct source *sources[COUNT_OF(SOURCES)];
    size_t source_count;
    size_t started_count;
    const struct event_type *types[RECORDER_MAX_TYPES];
    size_t type_count;
    struct recorder *recorder;
    bool has_threads;
    int64_t start_ns;
    int64_t session_cpu_at_start_ns;
};

PRINTF_LIKE(3, 4)
static void warn(struct recording *recording, struct recording_listener listener,
                 const char *format, ...) {
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    quality_note(&recording->quality, "warning", "%s", text);
    if (listener.on_notice)
        listener.on_notice(listener.context, text);
}

/* Sampling right away would profile the warm-up that we caused. The wait is kept small beside the
 * recording, and short enough not to miss what the user came to see. */
static int64_t warm_up_limit_ns(const struct plan *plan) {
    if (plan->duration_ns == 0)
        return 2 * NS_PER_S;
    return (int64_t)min_u64(max_u64((uint64_t)plan->duration_ns / 5, NS_PER_S), 5 * NS_PER_S);
}

static void make_exact(struct recording *recording, struct walk_world *world,
                       struct recording_listener listener) {
    struct precision precision = precision_improve(world, recording->plan.gentle);
    if (precision.state == PRECISION_COARSE)
        warn(recording, listener,
             "in code compiled before the attach, time may go to the wrong inlined method or line, "
             "and such samples are marked as coarse: %s",
             precision.why_coarse);
    if (precision.state != PRECISION_RECOMPILING)
        return;
    char text[256];
    snprintf(text, sizeof text,
             "the JVM is compiling its code again (%s method%s) so that inlined code is seen, and "
             "is slower "
             "until it is done; --gentle avoids this",
             units_format(UNIT_NONE, precision.discarded_methods).text,
             precision.discarded_methods == 1 ? "" : "s");
    if (listener.on_notice)
        listener.on_notice(listener.context, text);
    int64_t start_ns = clock_now_ns();
    bool settled = precision_await_compilers(world, warm_up_limit_ns(&recording->plan));
    quality_add(&recording->quality, "attach_methods_recompiled", precision.discarded_methods);
    quality_level(&recording->quality, "attach_pause_ns", precision.pause_ns);
    quality_level(&recording->quality, "attach_warm_up_ns", clock_now_ns() - start_ns);
    if (!settled)
        quality_note(
            &recording->quality, "warning",
            "the JVM was still compiling its code again when sampling began, so the "
            "compilers and unoptimised code weigh more than usual; record again once it is warm");
}

static bool choose_sources(struct recording *recording, struct error *err) {
    recording->types[recording->type_count++] = &IDENTITY_EVENT;
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        const struct source *source = SOURCES[i];
        if (!source->is_wanted(&recording->run))
            continue;
        if (source->check && !source->check(&recording->run, err))
            return false;
        recording->sources[recording->source_count++] = source;
        for (size_t event = 0; event < source->events.count; event++)
            recording->types[recording->type_count++] = source->events.items[event];
    }
    return true;
}

static void on_chunk(void *context, struct jfr_writer *writer, int64_t ticks) {
    const struct recording *recording = context;
    jfr_writer_event(writer, &IDENTITY_EVENT, ticks, NULL, &recording->identity);
}

static void on_thread_found(void *context, struct thread_record *thread, int64_t unseen_cpu_ns) {
    const struct recording *recording = context;
    for (size_t i = 0; i < recording->source_count; i++) {
        if (recording->sources[i]->on_thread_found)
            recording->sources[i]->on_thread_found(thread, unseen_cpu_ns);
    }
}

static void on_thread_gone(void *context, struct thread_record *thread) {
    const struct recording *recording = context;
    for (size_t i = 0; i < recording->source_count; i++) {
        if (recording->sources[i]->on_thread_gone)
            recording->sources[i]->on_thread_gone(thread);
    }
}

static bool begin(struct recording *recording, int fd, struct error *err) {
    struct recorder_options options = {
        .fd = fd,
        .max_ids = recording->plan.depth + SOURCE_KERNEL_FRAMES,
        .filter = recording->plan.filter,
        .quality = &recording->quality,
        .types = recording->types,
        .type_count = recording->type_count,
        .on_chunk = on_chunk,
        .context = recording,
    };
    recording->session_cpu_at_start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    recording->recorder = recorder_start(&options, err);
    if (!recording->recorder)
        return false;
    recording->run.lanes = recorder_lanes(recording->recorder);
    for (; recording->started_count < recording->source_count; recording->started_count++) {
        if (!recording->sources[recording->started_count]->start(&recording->run, err))
            return false;
    }
    struct threads_observer observer = {recording, on_thread_found, on_thread_gone};
    recording->has_threads = recording->run.world != NULL;
    if (recording->has_threads &&
        !threads_start(observer, recorder_thread_id(recording->recorder), err))
        return recording->has_threads = false;
    recording->start_ns = clock_now_ns();
    return true;
}

struct recording *recording_start(const struct plan *plan, int fd,
                                  struct recording_listener listener, struct error *err) {
    struct recording *recording = calloc(1, sizeof *recording);
    if (!recording) {
        error_errno(err, "no memory for a recording");
        return NULL;
    }
    recording->plan = *plan;
    recording->quality = QUALITY_INITIAL;
    identity_read(&recording->identity);

    struct error why_not;
    bool wants_walker = plan->cpu && plan->cpu->engine != CPU_ENGINE_JVMTI;
    struct walk_world *world = wants_walker ? world_open(&why_not) : NULL;
    recording->run = (struct source_run){&recording->plan, &recording->quality, world};
    if (choose_sources(recording, err)) {
        if (world)
            make_exact(recording, world, listener);
        else if (wants_walker)
            warn(recording, listener, "%s, so stacks are taken at safepoints instead",
                 why_not.message);
        if (begin(recording, fd, err))
            return recording;
    }
    struct recording_status unused;
    bool stopped = recording_stop(recording, &unused, &why_not);
    (void)stopped; /* The first failure is the one to tell. */
    return NULL;
}

static int64_t session_cpu_ns(const struct recording *recording) {
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - recording->session_cpu_at_start_ns;
}

static void account(struct recording *recording) {
    size_t memory_bytes =
        recording->has_threads ? threads_memory_bytes() + sizeof(struct walk_world) : 0;
    for (size_t i = 0; i < recording->started_count; i++)
        memory_bytes += recording->sources[i]->tick ? recording->sources[i]->tick() : 0;
    recorder_set_other_use(recording->recorder, memory_bytes, session_cpu_ns(recording));
}

bool recording_tick(struct recording *recording) {
    struct recorder_progress progress = recorder_progress(recording->recorder);
    if (recording->has_threads)
        threads_tick(progress.flushes);
    account(recording);
    return !progress.failed;
}

static struct recording_status status_of(const struct recording *recording,
                                         struct recorder_progress progress) {
    return (struct recording_status){clock_now_ns() - recording->start_ns, progress.samples,
                                     progress.file_bytes};
}

struct recording_status recording_status(const struct recording *recording) {
    return status_of(recording, recorder_progress(recording->recorder));
}

bool recording_seal(struct recording *recording, uint64_t *size, struct error *err) {
    return recorder_seal(recording->recorder, size, err);
}

bool recording_stop(struct recording *recording, struct recording_status *last, struct error *err) {
    for (size_t i = 0; i < recording->started_count; i++) {
        if (recording->sources[i]->stop)
            recording->sources[i]->stop();
    }
    *last = status_of(recording, (struct recorder_progress){0});
    if (recording->recorder)
        account(recording);
    if (recording->has_threads)
        threads_stop();
    for (size_t i = 0; i < recording->started_count; i++) {
        if (recording->sources[i]->finish)
            recording->sources[i]->finish(session_cpu_ns(recording) +
                                          thread_cpu_ns(recorder_thread_id(recording->recorder)));
    }
    struct recorder_progress progress = {0};
    bool written = !recording->recorder || recorder_stop(recording->recorder, &progress, err);
    last->samples = progress.samples;
    last->file_bytes = progress.file_bytes;

    for (size_t i = 0; i < recording->started_count; i++) {
        if (recording->sources[i]->release)
            recording->sources[i]->release();
    }
    threads_free();
    identity_free(&recording->identity);
    quality_free(&recording->quality);
    free(recording);
    return written;
}
