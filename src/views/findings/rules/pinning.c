/* Virtual threads that wait without leaving their carrier. */
#include "query/events.h"
#include "views/findings/rule.h"

static void judge_pile(struct inquiry *inquiry, const struct pile *pile, const char *reason,
                       const char *view) {
    struct place place = pile->key.place;
    if (pile->count < 5 || pile->weight < pile->count * NS_PER_MS ||
        inquiry_share(inquiry, place, pile->weight) < 0.05)
        return;
    struct finding *finding = inquiry_add(inquiry, place, pile->weight);
    finding->summary = inquiry_say(
        inquiry, "%s spent with virtual threads pinned to their carriers%s in %s: %s waits of %s.",
        inquiry_lead(inquiry, finding), reason ? inquiry_say(inquiry, " by a %s", reason) : "",
        inquiry_site(inquiry, place.site), inquiry_count(inquiry, pile->count),
        inquiry_time(inquiry, pile->weight / pile->count));
    finding->view = view;
    if (reason && strcmp(reason, "monitor") != 0)
        finding->advice = "Wait outside the native call.";
}

/* To wait for a monitor is the lock's fault. */
static bool is_parked(void *context, const struct sample *sample, struct pile_key *key) {
    return key->activity != ACTIVITY_LOADING &&
           strcmp(inquiry_name(context, sample->keys[1]), "monitor enter") != 0;
}

struct reading {
    struct inquiry *inquiry;
    struct piles *piles;
};

static bool take_of_jdk(void *context, struct event *event, struct error *err) {
    (void)err;
    const struct reading *reading = context;
    struct inquiry *inquiry = reading->inquiry;
    struct pile_key key = {
        {0, site_of(&inquiry->sites, &inquiry->query->model, event_stack(event))}};
    piles_add(reading->piles, key, &(struct pile){key, (double)event->duration_ns, 1});
    return true;
}

static bool by_site(const struct pile *pile, struct pile_key *key) {
    key->keys[0] = pile->key.keys[0];
    return true;
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    static const char *const TYPES[] = {"jdk.VirtualThreadPinned", NULL};
    struct piles waits = {0};
    struct piles sites = {0};
    struct reading reading = {inquiry, &waits};
    bool is_ours = query_has_profile(inquiry->query, "pinning");
    bool ok = is_ours
                  ? piles_load(inquiry, &(struct pile_query){"pinning", false, is_parked, inquiry},
                               &waits, err)
                  : query_events(inquiry->query,
                                 &(struct event_request){TYPES, take_of_jdk, &reading}, err);
    piles_fold(&waits, by_site, &sites);
    for (size_t i = 0; ok && i < sites.all.count; i++) {
        const struct pile *pile = &sites.all.items[i];
        judge_pile(inquiry, pile, is_ours ? inquiry_name(inquiry, pile->key.keys[0]) : NULL,
                   is_ours ? "pinning" : "sites --event jdk.VirtualThreadPinned");
    }
    piles_free(&waits);
    piles_free(&sites);
    return ok;
}

const struct rule rule_pinning = {
    "pinning",
    judge,
    "No other virtual thread can use the carrier meanwhile. Wait outside `synchronized`, use a "
    "ReentrantLock, or run on JDK 24 or later.",
    .least_ns = 100 * NS_PER_MS,
};
