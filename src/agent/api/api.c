#include "agent/api/api.h"

#include "agent/api/bridges.h"
#include "agent/api/custom.h"
#include "agent/requests/core.h"
#include "agent/requests/places.h"
#include "agent/session/server.h"
#include "agent/sources/operations/tally.h"
#include "os/clock.h"
#include "os/thread.h"

static struct {
    atomic_bool is_used;
    atomic_bool is_open;
    atomic_bool may_join; /* Nobody has waited for that in this recording. */
    atomic_bool is_running;
    _Atomic int64_t start_ns;
} api;

static struct tally steps = {&STEP_TYPES.single, &STEP_TYPES.summary, .per_second = 200,
                             .burst = 5000};

bool api_is_called_for(const struct plan *plan) {
    const struct source_plan *source = &plan->sources[SOURCE_ID_API];
    return api.is_used && !source->is_on && source->muted != UINT32_MAX;
}

void api_open(void) {
    api.may_join = true;
    api.is_open = true;
    bridges_tell_recording();
}

void api_close(void) {
    api.is_open = api.may_join = api.is_running = false;
    bridges_tell_recording();
}

void api_note_use(void) {
    api.is_used = true;
}

bool api_is_open(void) {
    return api.is_open;
}

bool api_is_ready(void) {
    if (!api.is_running && api.may_join) {
        server_await_tick();
        api.may_join = false;
    }
    return api.is_running;
}

/* A native thread may be newer than the agent's list, which will know it by this id. */
int64_t api_thread(void) {
    int64_t thread = request_thread();
    return thread ? thread : -(int64_t)thread_id_of(pthread_self());
}

static const char *name_or_none(const char *name) {
    return name && name[0] ? name : "(unnamed)";
}

uint64_t api_span_begin(const char *name) {
    int64_t thread = api_thread();
    uint64_t request = request_begin(thread, REQUEST_SPAN, NULL, name_or_none(name));
    return request ? request : API_STEP | request_hand_over(thread, false);
}

void api_request_end(uint64_t token, int64_t opener, bool failed) {
    int64_t thread = api_thread();
    request_end(thread, token, 0, failed);
    request_leave(thread, token);
    if (opener && opener != thread) /* Or all that it does next would count for this endpoint. */
        places_withdraw(opener, token);
}

void api_step_end(uint64_t token, const char *name, int64_t start_ns, bool failed,
                  bool is_from_java) {
    if (start_ns < api.start_ns) /* It is of an earlier recording. */
        return;
    tally_record(&steps,
                 &(struct operation){NULL, name_or_none(name), failed ? "failed" : "ok", start_ns,
                                     clock_now_ns() - start_ns,
                                     .caller = is_from_java ? CALLER_IS_JAVA : CALLER_IS_NATIVE,
                                     .context = token & ~API_STEP});
}

void api_label(const char *key, const char *value) {
    request_label(request_current(api_thread()), key, value);
}

static bool start(const struct source_run *run, struct error *err) {
    api.start_ns = clock_now_ns();
    if (!tally_start(&steps, err))
        return false;
    if (custom_start(run, err))
        return true;
    tally_release(&steps);
    return false;
}

static void after_probes(void) {
    api.is_running = true;
}

static bool on_sample(struct sink *sink, const struct sample *sample) {
    return tally_take(&steps, sink, sample) || custom_take(sink, sample);
}

static void on_flush(struct sink *sink, enum flush_kind kind) {
    (void)kind;
    tally_flush(&steps, sink);
    custom_flush(sink);
}

static size_t tick(void) {
    return 2 * tally_state_bytes();
}

static void release(void) {
    tally_release(&steps);
    custom_release();
}

const struct source SOURCE_API = {
    .id = SOURCE_ID_API,
    .needs_walker = true,
    .start = start,
    .after_probes = after_probes,
    .on_sample = on_sample,
    .on_flush = on_flush,
    .tick = tick,
    .release = release,
};
