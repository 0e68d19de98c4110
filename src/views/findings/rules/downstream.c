/* Requests that wait for another service: by HTTP, or on a socket in any other protocol. Outside
 * requests a long call may as well be a poll, so those are not judged. */
#include "query/downstream.h"
#include "views/findings/rule.h"

enum { SLOW_MS = 20, MANY_CALLS = 10 };

struct calls {
    struct place place;
    const char *target;
    double count, time_ns;
    bool is_http;
};

static void judge_calls(struct inquiry *inquiry, struct calls calls) {
    struct place place = calls.place;
    if (!place.endpoint || calls.count < 3 || inquiry_share(inquiry, place, calls.time_ns) < 0.3)
        return;
    double each_ns = calls.time_ns / calls.count;
    double rate = inquiry_rate(inquiry, place, calls.count);
    bool is_chatty = calls.is_http && rate >= MANY_CALLS;
    if (each_ns < SLOW_MS * NS_PER_MS && !is_chatty)
        return;
    struct finding *finding = inquiry_add(inquiry, place, calls.time_ns);
    finding->fault = hash_bytes(place.site, calls.target, strlen(calls.target));
    finding->covers = place.site;
    finding->summary = inquiry_say(
        inquiry, "%s spent waiting in %s for a downstream service, %s: %s %s of %s each.",
        inquiry_lead(inquiry, finding), inquiry_site(inquiry, place.site),
        inquiry_brief(inquiry, calls.target), inquiry_count(inquiry, calls.count),
        calls.is_http ? "calls" : "reads", inquiry_time(inquiry, each_ns));
    finding->view = calls.is_http ? "downstream" : "io";
    if (is_chatty)
        finding->advice = inquiry_say(
            inquiry, "That is %s a request. Ask for them all in one call, or call side by side.",
            inquiry_count(inquiry, rate));
}

/* A socket that is neither the caller's own, nor spoken for by a source that knows its protocol. */
static bool is_other_service(const struct inquiry *inquiry, const struct pile *pile) {
    const char *peer = inquiry_name(inquiry, pile->key.keys[2]);
    if (!pile->key.place.endpoint || pile->key.activity == ACTIVITY_LOADING ||
        (pile->key.activity == ACTIVITY_JDBC && inquiry->statements.is_present))
        return false;
    const double *sums = inquiry_record(inquiry, pile->key.place.endpoint)->totals.sums;
    return strcmp(inquiry_name(inquiry, pile->key.keys[0]), "socket") == 0 &&
           strcmp(inquiry_name(inquiry, pile->key.keys[1]), "read") == 0 &&
           strcmp(peer, "[other sockets]") != 0 && !strstr(peer, "(to :") &&
           !(pile->key.activity == ACTIVITY_HTTP_CLIENT && sums[SUM_DOWNSTREAM_NS] > 0);
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    if (inquiry->traffic.count == 1)
        return true;
    struct downstream http = {0};
    const struct piles *io = piles_of(inquiry, "io", err);
    bool ok = io && downstream_load(inquiry->query, &http, err);
    for (size_t i = 0; ok && i < http.records.count; i++) {
        const struct downstream_record *record = &http.records.items[i];
        struct place place = {inquiry_endpoint(inquiry, record->endpoint), record->site};
        judge_calls(inquiry,
                    (struct calls){place, record->target, record->calls, record->time_ns, true});
    }
    for (size_t i = 0; ok && i < io->all.count; i++) {
        const struct pile *pile = &io->all.items[i];
        if (is_other_service(inquiry, pile))
            judge_calls(inquiry,
                        (struct calls){pile->key.place, inquiry_name(inquiry, pile->key.keys[2]),
                                       pile->count, pile->weight});
    }
    downstream_free(&http);
    return ok;
}

const struct rule rule_slow_downstream = {
    "slow-downstream",
    judge,
    "Profile that service. Here, cache its answers or call it beside other work, with a timeout.",
    .least_ns = 100 * NS_PER_MS,
};
