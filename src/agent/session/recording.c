#include "agent/session/recording.h"

#include "agent/api/api.h"
#include "agent/api/bridges.h"
#include "agent/probes/probes.h"
#include "agent/recorder/emit.h"
#include "agent/recorder/gate.h"
#include "agent/session/identity.h"
#include "agent/sources/source.h"
#include "agent/sources/worker.h"
#include "agent/vm/hooks.h"
#include "agent/vm/precision.h"
#include "agent/vm/threads.h"
#include "agent/vm/vm.h"
#include "agent/vm/world.h"
#include "os/thread.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct recording {
    struct source_run run; /* First, so that it leads back here. */
    struct plan plan;
    struct quality quality;
    struct identity identity;
    struct recording_listener listener; /* Only while starting. */
    const struct source *chosen[SOURCES_MAX];
    size_t chosen_count;
    const struct source *started[SOURCES_MAX];
    _Atomic size_t started_count; /* The recorder's thread reads it. */
    struct recorder *recorder;
    atomic_bool has_events;
    bool has_threads;
    int64_t start_ns;
    int64_t session_cpu_at_start_ns;
    int64_t sources_cost_at_start_ns;
    int64_t workers_cpu_at_start_ns;
};

static void notify(const struct recording *recording, const char *text) {
    if (recording->listener.on_notice)
        recording->listener.on_notice(recording->listener.context, text);
}

static void pass_on_warning(const struct source_run *run, const char *text) {
    quality_note(run->quality, "warning", "%s", text);
    notify((const struct recording *)run, text);
}

static void pass_on_notice(const struct source_run *run, const char *text) {
    notify((const struct recording *)run, text);
}

PRINTF_LIKE(2, 3) static void warn(struct recording *recording, const char *format, ...) {
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    pass_on_warning(&recording->run, text);
}

/* Sampling right away would profile the warm-up that we caused. The wait is kept small beside the
 * recording, and short enough not to miss what the user came to see. */
static int64_t warm_up_limit_ns(const struct plan *plan) {
    if (plan->duration_ns == 0)
        return 2 * NS_PER_S;
    return (int64_t)min_u64(max_u64((uint64_t)plan->duration_ns / 5, NS_PER_S), 5 * NS_PER_S);
}

static void await_exact_code(struct recording *recording, const struct walk_world *world,
                             struct precision precision) {
    if (precision.state == PRECISION_COARSE)
        warn(recording,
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
    notify(recording, text);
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

/* Tells why a source does not run. False when the recording is pointless without it. */
static bool do_without(struct recording *recording, const struct source *source,
                       const struct error *why) {
    const struct source_plan *sources = recording->plan.sources;
    size_t others = 0;
    for (size_t id = 0; id < SOURCE_ID_COUNT; id++)
        others += id != source->id && id != SOURCE_ID_REQUEST &&
                  (id == SOURCE_ID_API ? sources[id].is_named : sources[id].is_on);
    if (others == 0 || (source->id == SOURCE_ID_CPU && sources[source->id].is_named))
        return false;
    const char *name = CATALOG[source->id]->name;
    quality_note(&recording->quality, name, "unavailable: %s", why->message);
    /* What the user did not ask for, and cannot have here, is no news in every report. */
    if (sources[source->id].is_named || source->id == SOURCE_ID_CPU || why->kind != ERR_UNSUPPORTED)
        warn(recording, "%s is not recorded: %s", name, why->message);
    return true;
}

static bool choose_sources(struct recording *recording, const struct error *why_no_world,
                           struct error *err) {
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        const struct source *source = SOURCES[i];
        if (!recording->plan.sources[source->id].is_on ||
            (source->is_wanted && !source->is_wanted(&recording->run)))
            continue;
        if (!vm_exists() && !plan_runs_alone(&recording->plan, source->id, err)) {
            if (source->id == SOURCE_ID_REQUEST)
                continue;
        } else if (!recording->run.world && (source->needs_walker || !vm_exists())) {
            *err = *why_no_world;
        } else if (!source->check || source->check(&recording->run, err)) {
            recording->chosen[recording->chosen_count++] = source;
            continue;
        }
        if (!do_without(recording, source, err))
            return false;
    }
    return recording->chosen_count > 0;
}

static bool on_sample(void *context, struct sink *sink, const struct sample *sample) {
    struct recording *recording = context;
    if (!recording->has_events)
        recording->has_events = true;
    bool taken = false;
    for (size_t i = 0, count = recording->started_count; i < count; i++)
        taken |= recording->started[i]->on_sample && recording->started[i]->on_sample(sink, sample);
    return taken;
}

static void on_flush(void *context, struct sink *sink, enum flush_kind kind) {
    const struct recording *recording = context;
    for (size_t i = 0; i < recording->started_count; i++) {
        if (recording->started[i]->on_flush)
            recording->started[i]->on_flush(sink, kind);
    }
}

static void on_thread_found(void *context, struct thread_record *thread, int64_t unseen_cpu_ns) {
    const struct recording *recording = context;
    for (size_t i = 0; i < recording->started_count; i++) {
        if (recording->started[i]->on_thread_found)
            recording->started[i]->on_thread_found(thread, unseen_cpu_ns);
    }
}

static void on_thread_gone(void *context, struct thread_record *thread) {
    const struct recording *recording = context;
    for (size_t i = 0; i < recording->started_count; i++) {
        if (recording->started[i]->on_thread_gone)
            recording->started[i]->on_thread_gone(thread);
    }
}

static bool start_recorder(struct recording *recording, struct sink_files files,
                           struct error *err) {
    struct recorder_options options = {
        .sink = {files,
                 &recording->plan,
                 &recording->quality,
                 {&IDENTITY_EVENT, &recording->identity}},
        .max_ids = recording->plan.depth + SOURCE_KERNEL_FRAMES,
        .on_sample = on_sample,
        .on_flush = on_flush,
        .context = recording,
    };
    recording->session_cpu_at_start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    recording->sources_cost_at_start_ns = sources_cost_ns();
    recording->workers_cpu_at_start_ns = workers_cpu_ns();
    recording->recorder = recorder_start(&options, err);
    if (!recording->recorder)
        return false;
    recording->run.lanes = recorder_lanes(recording->recorder, LANES_FOR_CPU);
    emit_prepare(recorder_lanes(recording->recorder, LANES_FOR_EVENTS), recording->run.world,
                 &recording->plan);
    return true;
}

static void on_probe_warning(void *context, const char *text) {
    pass_on_warning(context, text);
}

static void apply_probes(struct recording *recording) {
    struct probes_cost cost = probes_apply((struct probes_listener){recording, on_probe_warning});
    if (cost.classes == 0)
        return;
    quality_add(&recording->quality, "probes_classes_retransformed", cost.classes);
    quality_level(&recording->quality, "probes_pause_ns", cost.time_ns);
    if (cost.discarded_methods > 0) {
        quality_add(&recording->quality, "attach_methods_recompiled", cost.discarded_methods);
        notify(recording, "the JVM is compiling its code again, as it must when a class first "
                          "changes, and is slower until it is done");
    }
}

static void tell_probes_are_in(const struct recording *recording, size_t first) {
    for (size_t i = first; i < recording->started_count; i++) {
        if (recording->started[i]->after_probes)
            recording->started[i]->after_probes();
    }
}

static bool start_sources(struct recording *recording, struct error *err) {
    for (size_t i = 0; i < recording->chosen_count; i++) {
        const struct source *source = recording->chosen[i];
        if (!source->start || source->start(&recording->run, err)) {
            recording->started[recording->started_count] = source;
            recording->started_count++;
        } else if (!do_without(recording, source, err)) {
            return false;
        }
    }
    if (recording->started_count == 0)
        return false;
    struct threads_observer observer = {recording, on_thread_found, on_thread_gone};
    recording->has_threads = recording->run.world != NULL;
    if (recording->has_threads &&
        !threads_start(observer, recorder_thread_id(recording->recorder), err))
        return recording->has_threads = false;
    recording->start_ns = clock_now_ns();
    if (!gate_open(err))
        return false;
    for (size_t i = 0; i < recording->started_count; i++) {
        const struct source *source = recording->started[i];
        if (source->begin && !source->begin(&recording->run, err) &&
            !do_without(recording, source, err))
            return false;
    }
    apply_probes(recording);
    tell_probes_are_in(recording, 0);
    return true;
}

/* Each source gives the details in a note of its own, which no report shows. */
static void warn_of_gentle(struct recording *recording) {
    static const char *const LEFT_OUT[SOURCE_ID_COUNT] = {
        [SOURCE_ID_LOCK] = "waits for java.util.concurrent locks",
        [SOURCE_ID_EXCEPTIONS] = "exceptions",
        [SOURCE_ID_JVM] = "the JDK's own events",
        [SOURCE_ID_HTTP] = "HTTP requests",
    };
    struct buffer list = {0};
    for (size_t id = 0; id < SOURCE_ID_COUNT; id++) {
        if (LEFT_OUT[id] && recording->plan.sources[id].is_on)
            buffer_printf(&list, "%s%s", list.size ? ", " : "", LEFT_OUT[id]);
    }
    if (list.size)
        warn(recording, "--gentle leaves out %s", buffer_text(&list));
    buffer_free(&list);
}

static bool wants_walker(const struct plan *plan) {
    bool wanted = plan->cpu && plan->cpu->engine != CPU_ENGINE_JVMTI;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        wanted |= SOURCES[i]->needs_walker && plan->sources[SOURCES[i]->id].is_on;
    return wanted;
}

static bool begin(struct recording *recording, struct sink_files files, struct error *err) {
    const struct plan *plan = &recording->plan;
    struct error why_not = {0};
    if (vm_exists())
        bridges_find(false);
    if (vm_exists() && api_is_called_for(plan))
        recording->plan.sources[SOURCE_ID_API].is_on =
            recording->plan.sources[SOURCE_ID_REQUEST].is_on = true;
    struct walk_world *world = wants_walker(plan) ? world_open(&why_not) : NULL;
    recording->run = (struct source_run){plan, &recording->quality, world, .warn = pass_on_warning,
                                         .notify = pass_on_notice};
    error_set(err, ERR_UNSUPPORTED, "none of these sources can run in this JVM; see `ijen doctor`");
    if (!choose_sources(recording, &why_not, err))
        return false;
    bool wants_exact_code = false;
    for (size_t i = 0; i < recording->chosen_count; i++)
        wants_exact_code |= vm_exists() && recording->chosen[i]->wants_exact_code;
    struct precision precision = world && wants_exact_code ? precision_improve(world, plan->gentle)
                                                           : (struct precision){PRECISION_EXACT};
    for (size_t i = 0; i < recording->chosen_count; i++) {
        if (recording->chosen[i]->prepare)
            recording->chosen[i]->prepare(&recording->run);
    }
    await_exact_code(recording, world, precision);
    if (plan->gentle && vm_exists())
        warn_of_gentle(recording);
    if (!world && plan->cpu && plan->cpu->engine != CPU_ENGINE_JVMTI)
        warn(recording, "%s, so stacks are taken at safepoints instead", why_not.message);
    return start_recorder(recording, files, err) && start_sources(recording, err);
}

struct recording *recording_start(const struct plan *plan, struct sink_files files,
                                  struct recording_listener listener, struct error *err) {
    struct recording *recording = calloc(1, sizeof *recording);
    if (!recording) {
        error_errno(err, "no memory for a recording");
        return NULL;
    }
    recording->plan = *plan;
    recording->quality = QUALITY_INITIAL;
    recording->listener = listener;
    identity_read(&recording->identity, plan);
    struct error why_not = {0};
    bool begun = begin(recording, files, &why_not);
    recording->listener = (struct recording_listener){0};
    if (begun) {
        api_open();
        return recording;
    }
    *err = why_not;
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
        memory_bytes += recording->started[i]->tick ? recording->started[i]->tick() : 0;
    recorder_set_other_use(recording->recorder, memory_bytes,
                           session_cpu_ns(recording) + sources_cost_ns() -
                               recording->sources_cost_at_start_ns);
}

/* The application has only now begun to use the API. These two sources need not be told of threads,
 * and can start while the gate is open. */
static void admit_api(struct recording *recording) {
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        const struct source *source = SOURCES[i];
        struct source_plan *planned = &recording->plan.sources[source->id];
        if ((source->id != SOURCE_ID_API && source->id != SOURCE_ID_REQUEST) || planned->is_on)
            continue;
        recorder_add_source(recording->recorder, planned);
        struct error err = {ERR_UNSUPPORTED, "this recording does not follow threads; add -e api"};
        bool has_started = recording->has_threads && source->start(&recording->run, &err);
        if (has_started) {
            recording->started[recording->started_count] = source;
            recording->started_count++;
        }
        if (!has_started || (source->begin && !source->begin(&recording->run, &err)))
            warn(recording, "%s is not recorded: %s", CATALOG[source->id]->name, err.message);
    }
}

bool recording_tick(struct recording *recording) {
    struct recorder_progress progress = recorder_progress(recording->recorder);
    hooks_tick();
    if (recording->has_threads)
        threads_tick(progress.flushes);
    size_t first_new = recording->started_count;
    if (vm_exists() && api_is_called_for(&recording->plan))
        admit_api(recording);
    account(recording);
    apply_probes(recording);
    tell_probes_are_in(recording, first_new);
    return !progress.failed;
}

static struct recording_status status_of(const struct recording *recording,
                                         struct recorder_progress progress) {
    return (struct recording_status){clock_now_ns() - recording->start_ns, progress.samples,
                                     progress.file_bytes};
}

bool recording_has_events(const struct recording *recording) {
    return recording->has_events || recorder_progress(recording->recorder).samples > 0;
}

struct recording_status recording_status(const struct recording *recording) {
    return status_of(recording, recorder_progress(recording->recorder));
}

bool recording_seal(struct recording *recording, int next_fd, uint64_t *size, struct error *err) {
    for (size_t i = 0; i < recording->started_count; i++) {
        if (recording->started[i]->before_dump)
            recording->started[i]->before_dump();
    }
    return recorder_seal(recording->recorder, next_fd, size, err);
}

bool recording_stop(struct recording *recording, struct recording_status *last, struct error *err) {
    api_close();
    probes_remove((struct probes_listener){recording, on_probe_warning});
    for (size_t i = 0; i < recording->started_count; i++) {
        if (recording->started[i]->stop)
            recording->started[i]->stop();
    }
    hooks_stop_following();
    gate_close();
    *last = status_of(recording, (struct recorder_progress){0});
    if (recording->recorder)
        account(recording);
    if (recording->has_threads)
        threads_stop();
    for (size_t i = 0; i < recording->started_count; i++) {
        if (recording->started[i]->finish)
            recording->started[i]->finish(session_cpu_ns(recording) + workers_cpu_ns() -
                                          recording->workers_cpu_at_start_ns +
                                          thread_cpu_ns(recorder_thread_id(recording->recorder)));
    }
    struct recorder_progress progress = {0};
    bool written = !recording->recorder || recorder_stop(recording->recorder, &progress, err);
    last->samples = progress.samples;
    last->file_bytes = progress.file_bytes;

    for (size_t i = 0; i < recording->started_count; i++) {
        if (recording->started[i]->release)
            recording->started[i]->release();
    }
    threads_free();
    identity_free(&recording->identity);
    quality_free(&recording->quality);
    free(recording);
    return written;
}
