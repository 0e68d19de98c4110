/* Waits for a database connection. All who share a pool wait alike, so the finding goes to the
 * endpoint that is likely to hold the connections: the one that spends most time not waiting. */
#include "views/findings/rule.h"
#include "views/findings/starvation.h"

static struct place place_of(const struct inquiry *inquiry, const struct statement_record *record) {
    return (struct place){inquiry_endpoint(inquiry, record->endpoint), record->site};
}

static bool waits(const struct inquiry *inquiry, const struct statement_record *record) {
    struct place place = place_of(inquiry, record);
    double usual_ns = usual_call_ns(&record->sums);
    double own_ns = usual_ns * starvation_spares_jdbc(inquiry->wall, place);
    return !record->is_remainder && (own_ns >= 2 * NS_PER_MS || usual_ns >= 10 * NS_PER_MS) &&
           inquiry_share(inquiry, place, (double)record->sums.time_ns) >= 0.2;
}

static double holding_ns(const struct inquiry *inquiry, const struct statement_record *record) {
    uint32_t endpoint = place_of(inquiry, record).endpoint;
    if (!endpoint)
        return 0;
    return inquiry->traffic.items[endpoint].total_ns -
           fmax(inquiry_record(inquiry, endpoint)->totals.sums[SUM_CONNECTION_NS], 0);
}

static void judge_pool(struct inquiry *inquiry, const char *pool) {
    const struct statement_record *holder = NULL;
    double longest_ns = 0;
    double time_ns = 0;
    double errors = 0;
    enum severity severity = SEVERITY_LOW;
    for (size_t i = 0; i < inquiry->statements.connections.count; i++) {
        const struct statement_record *record = &inquiry->statements.connections.items[i];
        if (record->text != pool || !waits(inquiry, record))
            continue;
        if (!holder || holding_ns(inquiry, record) > holding_ns(inquiry, holder))
            holder = record;
        enum severity own =
            inquiry_grade(inquiry, place_of(inquiry, record), (double)record->sums.time_ns);
        severity = own > severity ? own : severity;
        time_ns += (double)record->sums.time_ns;
        errors += (double)record->sums.errors;
        longest_ns = fmax(longest_ns, (double)record->sums.max_ns);
    }
    if (!holder)
        return;
    struct finding *finding =
        inquiry_add(inquiry, place_of(inquiry, holder), (double)holder->sums.time_ns);
    finding->summary =
        inquiry_say(inquiry,
                    "%s spent waiting in %s for a connection from a pool (%s). The longest wait "
                    "was %s.",
                    inquiry_lead(inquiry, finding), inquiry_site(inquiry, holder->site), pool,
                    inquiry_time(inquiry, longest_ns));
    if (time_ns > finding->time_ns)
        finding->summary =
            inquiry_say(inquiry, "%s Other callers waited %s in all.", finding->summary,
                        inquiry_time(inquiry, time_ns - finding->time_ns));
    if (errors > 0)
        finding->summary = inquiry_say(inquiry, "%s %s got none.", finding->summary,
                                       inquiry_count(inquiry, errors));
    finding->fault = hash_bytes(0, pool, strlen(pool));
    finding->time_ns = time_ns;
    finding->severity = errors > 0 ? SEVERITY_HIGH : severity;
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    (void)err;
    struct map judged = {0};
    for (size_t i = 0; i < inquiry->statements.connections.count; i++) {
        const char *pool = inquiry->statements.connections.items[i].text; /* Interned. */
        if (!map_get(&judged, (uintptr_t)pool))
            judge_pool(inquiry, pool);
        memory_require(map_put(&judged, (uintptr_t)pool, 1));
    }
    map_free(&judged);
    return true;
}

const struct rule rule_exhausted_pool = {
    "exhausted-pool",
    judge,
    "Give connections back sooner, and hold none across other slow work. Then enlarge the pool, if "
    "the database has room. A data source that does not pool needs one.",
    "connections",
    .view_is_of_jvm = true,
    .least_ns = 100 * NS_PER_MS,
};
