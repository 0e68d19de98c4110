/* The source `request`: it runs agent/requests for the probes that begin requests. */
#include "agent/requests/contexts.h"
#include "agent/requests/core.h"
#include "agent/requests/hooks.h"
#include "agent/sources/request/spans.h"
#include "agent/sources/request/tasks.h"
#include "agent/sources/request/writing.h"
#include "agent/vm/vm.h"

enum { REQUEST_EVENT_BYTES = 56 };
#define TOTALS_SHARE 0.2

static const struct plan *plan;

static bool start(const struct source_run *run, struct error *err) {
    plan = run->plan;
    double bytes_per_second = (double)plan_bytes_per_second(run->plan, SOURCE_ID_REQUEST);
    contexts_prepare(run->plan);
    writing_prepare(run, bytes_per_second * TOTALS_SHARE);
    /* Under --gentle only the API begins requests, and it needs no hooks. */
    if (!plan->gentle && !request_hooks_prepare(err))
        return false;
    request_hooks_tell_begun(plan->sources[SOURCE_ID_API].is_on);
    return requests_open(bytes_per_second * (1 - TOTALS_SHARE) / REQUEST_EVENT_BYTES, err);
}

static bool begin(const struct source_run *run, struct error *err) {
    return plan->gentle || (spans_add(run, err) && tasks_begin(run, err));
}

static size_t tick(void) {
    if ((requests_have_begun() || plan->sources[SOURCE_ID_API].is_on) && vm_is_alive())
        request_hooks_tell_begun(true);
    tasks_tick();
    return requests_memory_bytes();
}

static void stop(void) {
    tasks_stop();
    spans_review();
}

static void finish(int64_t own_cpu_ns) {
    (void)own_cpu_ns;
    writing_settle_notes();
}

const struct source SOURCE_REQUEST = {
    .id = SOURCE_ID_REQUEST,
    .needs_walker = true,
    .start = start,
    .begin = begin,
    .on_flush = writing_flush,
    .tick = tick,
    .before_dump = writing_settle_notes,
    .stop = stop,
    .finish = finish,
    .release = requests_close,
};
