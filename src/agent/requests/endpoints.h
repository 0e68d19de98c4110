/* The endpoints of one recording, by number, with their exact totals. Only inside the gate, or on
 * the recorder's thread. */
#ifndef IJEN_AGENT_REQUESTS_ENDPOINTS_H
#define IJEN_AGENT_REQUESTS_ENDPOINTS_H

#include "agent/requests/folding.h"
#include "agent/requests/handle.h"
#include "base/error.h"
#include "schema/events/request.h"
#include "schema/latency.h"

#include <stdatomic.h>

/* For keeping.c: the requests of an endpoint that are alike in duration and in failing. */
struct stratum {
    _Atomic uint32_t count; /* Since the last flush. */
    _Atomic uint32_t last_count;
};

struct endpoint {
    /* Since they were last written. The latencies count the requests. */
    _Alignas(64) _Atomic int64_t total_ns;
    _Atomic int64_t errors;
    _Atomic int64_t max_ns;
    _Atomic int64_t sums[REQUEST_SUM_COUNT];
    _Atomic uint32_t latencies[LATENCY_BUCKETS];
    struct stratum strata[LATENCY_OCTAVES][2];

    _Alignas(64) atomic_bool has_news;
    _Atomic uint32_t slow_octave; /* For keeping.c too. */
    uint32_t key;                 /* As in a file's contexts. */
    uint32_t chunk;               /* The recorder's: the last that has its name. */
    uint64_t hash;
    char name[ENDPOINT_NAME_BYTES];
};

/* Why a name may deserve a number of its own. Each reason has its own share of the numbers, so that
 * what a scanner asks for uses up only the first two. */
enum endpoint_claim {
    CLAIM_NOT_FOUND,
    CLAIM_TURNED_AWAY, /* Redirected or refused, as all is before a login. */
    CLAIM_PATH,
    CLAIM_FREQUENT, /* Only for endpoints.c. */
    CLAIM_NAMED
};

/* That of a path whose reply had this status, or has none yet. */
enum endpoint_claim endpoints_claim_of(int status);

/* For the session thread, while the gate is closed. */
MUST_CHECK bool endpoints_open(struct error *err);
void endpoints_close(void);
size_t endpoints_memory_bytes(void);

/* Never 0. Among too many paths that differ in one segment, the later ones have that folded. When
 * there is no room, it is the number of "(other)". Either way, a path that keeps coming gets its
 * own. */
uint32_t endpoints_number(const char *name, enum endpoint_claim claim);

/* Numbers are from 1 to below this. */
uint32_t endpoints_end(void);
struct endpoint *endpoint_at(uint32_t number);

/* Whether "(other)" has been given out. */
bool endpoints_ran_short(void);

/* After each change of its totals. */
static inline void endpoint_note_news(struct endpoint *endpoint) {
    if (!endpoint->has_news)
        endpoint->has_news = true;
}

static inline void endpoint_add(struct endpoint *endpoint, enum request_sum sum, int64_t amount) {
    if (amount == 0)
        return;
    endpoint->sums[sum] += amount;
    endpoint_note_news(endpoint);
}

#endif
