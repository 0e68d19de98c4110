#include "agent/sources/http/calls.h"

#include "agent/recorder/emit.h"
#include "agent/recorder/gate.h"
#include "agent/requests/contexts.h"
#include "agent/requests/folding.h"
#include "agent/requests/hooks.h"
#include "agent/requests/request.h"
#include "agent/sources/http/call_events.h"
#include "agent/sources/http/libraries.h"
#include "os/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_ERROR_STATUS = 500, MAX_BACKLOG = 10, BUCKETS = 1024, BUCKET_HALVES = 8 };

/* A call that ends on another thread comes in two halves, in either order: its stack, and the rest.
 * Any other has no id. */
struct half_payload {
    struct http_call_payload call;
    int64_t id;
    int64_t request; /* As a context, 0 would be replaced by the ending thread's. */
};

#define NUMBER(member) EVENT_FIELD(struct half_payload, member, .name = #member)

static const struct event_type LAUNCHED = {
    .name = "launched",
    .fields = LIST(const struct event_field, NUMBER(id)),
};

static const struct event_type ENDED = {
    .name = "ended",
    .fields =
        LIST(const struct event_field, NUMBER(call.target), NUMBER(call.status), NUMBER(call.calls),
             NUMBER(call.errors), NUMBER(call.time_ns), NUMBER(id), NUMBER(request)),
};

struct half {
    struct half *next;
    int64_t id;
    struct kept_stack *stack;
    struct emission event; /* It has no type in a half that is the stack. */
    struct http_call_payload payload;
    char target[];
};

static struct {
    _Atomic int64_t since_ns;
    struct half *waiting[BUCKETS]; /* The recorder's. The newest first. */
} calls;

/* On the application's threads. */

static void JNICALL launch(JNIEnv *jni, jclass class, jlong id) {
    (void)jni, (void)class;
    struct gate_door *door = gate_enter();
    if (!door)
        return;
    if (calls.since_ns && emit_backlog() == 0)
        emit_from_java(&(struct emission){&LAUNCHED, &(struct half_payload){.id = id}});
    gate_leave(door);
}

/* "GET stock:8080/items/{id}". The usual ports are left out. */
static void name_target(const char *method, const char *host, int port, const char *path,
                        char out[CALL_TARGET_BYTES]) {
    char folded[ENDPOINT_NAME_BYTES];
    char peer[ENDPOINT_NAME_BYTES];
    char number[16] = "";
    folding_path(method, path, folded);
    folding_literal(NULL, host, peer);
    if (port > 0 && port != 80 && port != 443)
        snprintf(number, sizeof number, ":%d", port);
    /* A client that failed to parse its URL may take credentials for a part of the host. */
    const char *at = strrchr(peer, '@');
    int slash = (int)strcspn(folded, "/");
    snprintf(out, CALL_TARGET_BYTES, "%.*s%s%s%s", slash, folded, at ? at + 1 : peer, number,
             folded + slash);
}

static void JNICALL end(JNIEnv *jni, jclass class, jlong id, jlong request, jlong start_ns,
                        jstring method, jstring host, jint port, jstring path, jint status) {
    (void)class;
    int64_t time_ns = clock_now_ns() - start_ns;
    if (!calls.since_ns || start_ns < calls.since_ns)
        return;
    request_add((uint64_t)request, SUM_DOWNSTREAM_NS, time_ns, 1);
    struct hook_text texts[3];
    char target[CALL_TARGET_BYTES];
    name_target(hook_text_read(jni, method, &texts[0]), hook_text_read(jni, host, &texts[1]), port,
                hook_text_read(jni, path, &texts[2]), target);
    struct gate_door *door = gate_enter();
    if (!door)
        return;
    int64_t count = INT64_C(1) << min_u64(emit_backlog(), MAX_BACKLOG);
    if ((int64_t)(hash_mix(0, (uint64_t)start_ns) >> 32) % count == 0) {
        bool has_failed = status == 0 || status >= FIRST_ERROR_STATUS;
        struct half_payload payload = {
            {target, status, count, has_failed ? count : 0, time_ns * count}, id, request};
        struct emission event = {&ENDED, &payload, start_ns, time_ns};
        (id ? emit_without_stack : emit_from_java)(&event);
    }
    gate_leave(door);
}

const struct probe_set CALLS = {
    .hook_class = "Call",
    .natives = LIST(const JNINativeMethod, {"launch0", "(J)V", (void *)launch},
                    {"end0", "(JJJ" STRING STRING "I" STRING "I)V", (void *)end}),
};

/* On the recorder's thread. */

/* Takes it out of its list. An end is written without a stack, if there is a sink. */
static void give_up(struct sink *sink, struct half **link) {
    struct half *half = *link;
    *link = half->next;
    if (sink && half->event.type)
        call_events_write(sink, &half->event, half->stack);
    if (sink)
        kept_stack_release(half->stack);
    free(half);
}

static struct half *copy_of(int64_t id, const struct emission *event, struct kept_stack *stack) {
    const struct http_call_payload *payload = event ? event->payload : NULL;
    size_t size = payload ? strlen(payload->target) + 1 : 0;
    struct half *half = malloc(sizeof *half + size);
    if (!half)
        return NULL;
    *half = (struct half){.id = id, .stack = kept_stack_retain(stack)};
    if (payload) {
        half->payload = *payload;
        half->payload.target = memcpy(half->target, payload->target, size);
        half->event = *event;
        half->event.payload = &half->payload;
    }
    return half;
}

/* One of `event` and `stack` is given. */
static void join(struct sink *sink, int64_t id, const struct emission *event,
                 struct kept_stack *stack) {
    struct half **bucket = &calls.waiting[(uint64_t)id % BUCKETS];
    struct half **link = bucket;
    for (size_t i = 1; *link && (*link)->id != id && i < BUCKET_HALVES; i++)
        link = &(*link)->next;
    bool is_whole = *link && (*link)->id == id;
    if (is_whole && event)
        call_events_write(sink, event, (*link)->stack);
    else if (is_whole)
        (*link)->stack = kept_stack_retain(stack);
    if (*link) /* The other half, or the oldest of a full bucket. */
        give_up(sink, link);
    struct half *half = is_whole ? NULL : copy_of(id, event, stack);
    if (half) {
        half->next = *bucket;
        *bucket = half;
    }
}

bool calls_on_sample(struct sink *sink, const struct sample *sample) {
    bool is_end = sample->event.type == &ENDED;
    if (!is_end && sample->event.type != &LAUNCHED)
        return false;
    const struct half_payload *payload = sample->event.payload;
    struct emission event = sample->event;
    event.type = &HTTP_CALL;
    if (is_end)
        event.context = contexts_settle((uint64_t)payload->request, false);
    struct kept_stack *stack = is_end && payload->id ? NULL : sink_keep_stack(sink, sample);
    if (payload->id)
        join(sink, payload->id, is_end ? &event : NULL, stack);
    else
        call_events_write(sink, &event, stack);
    kept_stack_release(stack);
    return true;
}

void calls_on_flush(struct sink *sink, enum flush_kind kind) {
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct half **link = &calls.waiting[i]; *link;) {
            const struct emission *event = &(*link)->event;
            if (event->type &&
                (kind != FLUSH_REGULAR || event->time_ns + event->duration_ns < sink_time_ns(sink)))
                give_up(sink, link);
            else
                link = &(*link)->next;
        }
    }
    call_events_flush();
}

void calls_start(const struct source_run *run) {
    call_events_start(plan_bytes_per_second(run->plan, SOURCE_ID_HTTP));
    calls.since_ns = clock_now_ns();
}

void calls_release(void) {
    calls.since_ns = 0;
    for (size_t i = 0; i < BUCKETS; i++) {
        while (calls.waiting[i])
            give_up(NULL, &calls.waiting[i]);
    }
    call_events_release();
}
