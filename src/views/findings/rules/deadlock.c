/* Threads that wait for each other's locks. */
#include "query/events.h"
#include "views/findings/rule.h"

enum { NAMED_THREADS = 4 };

struct member {
    uint64_t deadlock;
    uint32_t thread, site, lock_class, holder;
};

struct rings {
    struct inquiry *inquiry;
    struct map seen;
    ARRAY(struct member) members;
};

static bool take(void *context, struct event *event, struct error *err) {
    (void)err;
    struct rings *rings = context;
    struct inquiry *inquiry = rings->inquiry;
    uint64_t deadlock = (uint64_t)jfr_integer_or(jfr_get(event->value, "deadlock"), 0);
    uint64_t key = hash_mix(deadlock, event->thread);
    if (!event->thread || map_get(&rings->seen, key))
        return true;
    memory_require(map_put(&rings->seen, key, 1));
    struct member member = {deadlock, event->thread};
    member.site = site_of(&inquiry->sites, &inquiry->query->model, event_stack(event));
    member.lock_class = event_name(event, "lockClass");
    member.holder = event_name(event, "holder");
    ARRAY_PUSH(rings->members, member);
    return true;
}

static int by_ring(const void *left, const void *right) {
    const struct member *a = left;
    const struct member *b = right;
    if (a->deadlock != b->deadlock)
        return a->deadlock < b->deadlock ? -1 : 1;
    return (a->site > b->site) - (a->site < b->site);
}

static const char *describe(struct inquiry *inquiry, const struct member *ring, size_t count) {
    const char *text = inquiry_say(inquiry, "%zu threads wait for each other for ever", count);
    for (size_t i = 0; i < count && i < NAMED_THREADS; i++)
        text = inquiry_say(
            inquiry, "%s%s %s in %s, for a lock (%s) that %s holds", text, i ? ";" : ":",
            model_thread(&inquiry->query->model, ring[i].thread)->name,
            inquiry_site(inquiry, ring[i].site), inquiry_name(inquiry, ring[i].lock_class),
            inquiry_name(inquiry, ring[i].holder));
    return inquiry_say(inquiry, "%s.", text);
}

/* Another thread finds the ring, so its requests are known only from their waits. */
static bool by_site(const struct pile *pile, struct pile_key *key) {
    (void)pile;
    key->place.endpoint = 0;
    return true;
}

static void add_ring(struct inquiry *inquiry, const struct piles *waits, const struct member *ring,
                     size_t count) {
    const char *summary = describe(inquiry, ring, count);
    uint64_t sites = 0;
    for (size_t i = 0; i < count; i++)
        sites = hash_mix(sites, ring[i].site);
    for (size_t i = 0; i < count; i++) {
        struct pile waited = piles_at(waits, (struct pile_key){{0, ring[i].site}});
        struct place place = {waited.top.place.endpoint, ring[i].site};
        struct finding *finding = inquiry_add(inquiry, place, 0);
        finding->severity = SEVERITY_HIGH;
        finding->fault = sites;
        finding->summary = place.endpoint ? inquiry_say(inquiry, "In %s, %s",
                                                        inquiry_subject(inquiry, place), summary)
                                          : summary;
    }
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    static const char *const TYPES[] = {"ijen.Deadlock", NULL};
    struct rings rings = {inquiry};
    struct piles waits = {0};
    const struct piles *locks = piles_of(inquiry, "lock", err);
    bool ok =
        locks && query_events(inquiry->query, &(struct event_request){TYPES, take, &rings}, err);
    const struct member *all = rings.members.items;
    if (ok && all) {
        piles_fold(locks, by_site, &waits);
        qsort(rings.members.items, rings.members.count, sizeof *all, by_ring);
        for (size_t start = 0, end = 0; start < rings.members.count; start = end) {
            while (end < rings.members.count && all[end].deadlock == all[start].deadlock)
                end++;
            add_ring(inquiry, &waits, all + start, end - start);
        }
    }
    piles_free(&waits);
    map_free(&rings.seen);
    free(rings.members.items);
    return ok;
}

const struct rule rule_deadlock = {
    "deadlock",
    judge,
    "Take these locks in one order everywhere. Only a restart frees the threads.",
    "deadlocks",
    .view_is_of_jvm = true,
};
