#include "agent/sources/http/call_events.h"

#include "agent/requests/contexts.h"
#include "agent/requests/handle.h"
#include "base/map.h"
#include "os/clock.h"

#include <stdio.h>

enum {
    MAX_TARGETS = 500,
    MAX_PATHS_OF_HOST = 100,
    EVENT_BYTES = 64, /* Generously, to leave room for stacks and sums. */
    FLUSHES_PER_SECOND = 2,
    BURST_SECONDS = 100,
    SLOW_NS = 100 * NS_PER_MS,
};

static struct {
    struct map targets, hosts; /* A host's value counts its targets. */
    struct map sums;           /* The exact ones, since the last flush. */
    int64_t per_flush;
    int64_t room[2]; /* For single calls, by whether they are slow or have failed. */
} book;

/* A path that is one too many for its host is folded away, and a host for which there is no room.
 */
static const char *bounded(const char *target, char other[CALL_TARGET_BYTES]) {
    uint64_t key = hash_bytes(0, target, strlen(target));
    if (map_get(&book.targets, key))
        return target;
    size_t size = strcspn(target, "/");
    uint64_t host = hash_bytes(0, target, size);
    uint32_t paths = map_get(&book.hosts, host);
    if (book.targets.count < MAX_TARGETS && paths < MAX_PATHS_OF_HOST &&
        map_put(&book.hosts, host, paths + 1) && map_put(&book.targets, key, 1))
        return target;
    snprintf(other, CALL_TARGET_BYTES, "%.*s/" HTTP_OTHER, (int)size, target);
    return paths > 0 ? other : HTTP_OTHER;
}

/* Beyond so many kinds of sums, the sink may thin them out. */
static bool is_sum_exact(const struct emission *event, const struct kept_stack *stack) {
    const struct http_call_payload *call = event->payload;
    const uint64_t parts[] = {event->context, (uintptr_t)stack, (uint64_t)call->status};
    uint64_t key =
        hash_bytes(hash_bytes(0, parts, sizeof parts), call->target, strlen(call->target));
    return map_get(&book.sums, key) ||
           ((int64_t)book.sums.count < 4 * book.per_flush && map_put(&book.sums, key, 1));
}

void call_events_write(struct sink *sink, const struct emission *given, struct kept_stack *stack) {
    if (!sink_wants_event(sink, given))
        return;
    char other[CALL_TARGET_BYTES];
    struct http_call_payload call = *(const struct http_call_payload *)given->payload;
    call.target = bounded(call.target, other);
    struct emission event = *given;
    event.payload = &call;
    int64_t *room = &book.room[call.errors > 0 || event.duration_ns >= SLOW_NS];
    bool is_of_dropped_request = event.context && !handle_serial(event.context);
    if (*room > 0 && !is_of_dropped_request) {
        --*room;
        event.is_exact = true;
    } else {
        event = (struct emission){event.type, &call, event.time_ns, .merges = true,
                                  .context = contexts_settle(event.context, true)};
        event.is_exact = is_sum_exact(&event, stack);
    }
    sink_write(sink, &event, stack);
}

static void add_room(int64_t flushes) {
    uint64_t most = (uint64_t)book.per_flush * FLUSHES_PER_SECOND * BURST_SECONDS;
    for (size_t i = 0; i < COUNT_OF(book.room); i++)
        book.room[i] = (int64_t)min_u64((uint64_t)(book.room[i] + flushes * book.per_flush), most);
}

void call_events_flush(void) {
    map_clear(&book.sums);
    add_room(1);
}

void call_events_start(int64_t bytes_per_second) {
    book.per_flush = bytes_per_second / FLUSHES_PER_SECOND / EVENT_BYTES;
    book.room[0] = book.room[1] = 0;
    add_room((int64_t)FLUSHES_PER_SECOND * BURST_SECONDS);
}

void call_events_release(void) {
    map_free(&book.targets);
    map_free(&book.hosts);
    map_free(&book.sums);
}
