/* A contended lock. A recording names a lock only by its class, so one lock is taken to be a class
 * with all the sites that wait for each other on it. */
#include "base/pattern.h"
#include "views/findings/rule.h"
#include "views/findings/starvation.h"

/* A union-find over classes at sites. Numbers count from 1. */
struct locks {
    struct map numbers;
    ARRAY(uint32_t) parents;
};

static uint32_t lock_at(struct locks *locks, uint32_t lock_class, uint32_t site) {
    uint64_t key = (uint64_t)lock_class << 32 | site;
    uint32_t number = map_get(&locks->numbers, key);
    if (!number) {
        number = (uint32_t)locks->parents.count + 1;
        ARRAY_PUSH(locks->parents, number);
        memory_require(map_put(&locks->numbers, key, number));
    }
    uint32_t *parents = locks->parents.items;
    while (parents[number - 1] != number)
        number = parents[number - 1] = parents[parents[number - 1] - 1];
    return number;
}

static void join_sites(struct locks *locks, const struct piles *waits) {
    for (size_t i = 0; i < waits->all.count; i++) {
        const struct pile_key *key = &waits->all.items[i].key;
        if (!key->holder_site)
            continue;
        uint32_t waiter = lock_at(locks, key->keys[0], key->place.site);
        uint32_t holder = lock_at(locks, key->keys[0], key->holder_site);
        locks->parents.items[waiter - 1] = holder;
    }
}

static bool is_part_of_lock(const struct method *method) {
    static const char *const LABELS[] = {"java.util.concurrent.locks.*",
                                         "java.util.concurrent.Semaphore*",
                                         "sun.misc.Unsafe.*",
                                         "java.lang.Object.wait*",
                                         "java.lang.VirtualThread.*",
                                         "java.lang.System$*",
                                         "jdk.internal.misc.*",
                                         "*.lock",
                                         "*.unlock"};
    for (size_t i = 0; i < COUNT_OF(LABELS); i++) {
        if (pattern_matches(LABELS[i], method->label))
            return true;
    }
    return method->origin != METHOD_JAVA;
}

/* Whether the waiter's stack tells where the lock is held. It is exact, whereas a monitor's holder
 * that was inlined may be given as its neighbour. */
static bool waits_for_itself(const struct pile_key *key) {
    return !key->holder_site || key->holder_site == key->place.site;
}

/* The leaf is the method that holds the lock. For a library's lock the site is only where the
 * library was called, and may do much else. */
static bool by_holding_method(void *context, const struct sample *sample, struct pile_key *key) {
    const struct model *model = context;
    struct stack stack = waits_for_itself(key) ? sample->stack : sample->holder_stack;
    uint32_t site = waits_for_itself(key) ? key->place.site : key->holder_site;
    for (uint32_t i = stack.depth; i-- > 0 && !key->leaf;) {
        uint32_t method = stack.frames[i].method;
        if (method == site || !is_part_of_lock(model_method(model, method)))
            key->leaf = method;
    }
    return true;
}

static bool by_lock(const struct pile *pile, struct pile_key *key) {
    key->keys[0] = pile->key.keys[0];
    if (pile->key.activity == ACTIVITY_LOADING || pile->key.activity == ACTIVITY_JDBC)
        key->activity = pile->key.activity;
    return pile->key.activity != ACTIVITY_LISTENING;
}

static bool is_deadlocked(const struct inquiry *inquiry, const struct pile *pile) {
    for (size_t i = 0; i < inquiry->findings.count; i++) {
        const struct finding *ring = &inquiry->findings.items[i];
        if (ring->rule != &rule_deadlock)
            break;
        if (ring->place.site == pile->key.place.site || ring->place.site == pile->top.holder_site)
            return true;
    }
    return false;
}

static bool matters(const struct inquiry *inquiry, const struct pile *pile) {
    struct place place = pile->key.place;
    /* Waits within JDBC are a statement's time, or the pool's. Some while classes load are normal.
     */
    if ((pile->key.activity == ACTIVITY_JDBC && inquiry->statements.is_present) ||
        (pile->key.activity == ACTIVITY_LOADING && pile->count < 1000) ||
        is_deadlocked(inquiry, pile))
        return false;
    double share = inquiry_share(inquiry, place, pile->weight);
    double each_ns = inquiry_rate(inquiry, place, pile->weight);
    if (place.endpoint)
        return (share >= 0.2 && each_ns >= NS_PER_MS) || (share >= 0.1 && each_ns >= 4 * NS_PER_MS);
    /* Workers wait on semaphores for work. */
    return share >= 0.2 && pile->count >= 5 && inquiry_owner(inquiry, place.site) != CODE_OF_JDK &&
           !strstr(inquiry_name(inquiry, pile->key.keys[0]), "Semaphore");
}

/* A holder that loses its processor holds up many, but seldom, and has next to no time of its own.
 * A few waits, or a few wall samples, may be chance. */
static bool is_more_than_starved(const struct inquiry *inquiry, const struct pile *pile,
                                 const struct own_times *holds) {
    return (pile->key.place.endpoint && pile->count >= 20 &&
            inquiry_rate(inquiry, pile->key.place, pile->count) >= 0.1) ||
           own_times_of(holds, pile->top.leaf) >=
               fmin(fmax(pile->weight / 30, 250 * NS_PER_MS), inquiry->duration_ns / 10);
}

static const char *tell_waiter(struct inquiry *inquiry, const struct pile_key *key) {
    const char *site = inquiry_site(inquiry, key->place.site);
    return waits_for_itself(key) && key->leaf != key->place.site
               ? inquiry_say(inquiry, "%s, within %s,", site, inquiry_site(inquiry, key->leaf))
               : site;
}

static void add(struct inquiry *inquiry, const struct pile *pile, uint32_t lock) {
    struct place place = pile->key.place;
    uint32_t holder = pile->top.holder_site;
    struct finding *flood = inquiry_found(inquiry, &rule_tiny_io, place);
    if (flood && (!holder || holder == place.site)) {
        inquiry_append(inquiry, flood,
                       inquiry_say(inquiry, "Threads also wait %s in all for the lock around them.",
                                   inquiry_time(inquiry, pile->weight)),
                       inquiry_grade(inquiry, place, flood->time_ns + pile->weight));
        return;
    }
    struct finding *finding = inquiry_add(inquiry, place, pile->weight);
    finding->fault = lock;
    finding->covers = pile->top.leaf;
    finding->observations = pile->count;
    finding->summary =
        inquiry_say(inquiry, "%s spent waiting in %s for a contended lock (%s) %s.",
                    inquiry_lead(inquiry, finding), tell_waiter(inquiry, &pile->top),
                    inquiry_name(inquiry, pile->key.keys[0]),
                    holder ? inquiry_say(inquiry, "that %s holds", inquiry_site(inquiry, holder))
                           : "whose holder was not recorded");
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    struct pile_query query = {"lock", false, by_holding_method, &inquiry->query->model};
    struct piles all = {0};
    bool ok = piles_load(inquiry, &query, &all, err);
    struct locks locks = {0};
    struct piles waits = {0};
    struct own_times holds = {0};
    join_sites(&locks, &all);
    piles_fold(&all, by_lock, &waits);
    for (size_t i = 0; inquiry->is_starved && i < waits.all.count; i++) {
        if (matters(inquiry, &waits.all.items[i]))
            own_times_want(&holds, waits.all.items[i].top.leaf);
    }
    ok = ok && own_times_load(inquiry, &holds, err);
    for (size_t i = 0; ok && i < waits.all.count; i++) {
        const struct pile *pile = &waits.all.items[i];
        if (matters(inquiry, pile) &&
            (!inquiry->is_starved || is_more_than_starved(inquiry, pile, &holds)))
            add(inquiry, pile, lock_at(&locks, pile->key.keys[0], pile->key.place.site));
    }
    own_times_free(&holds);
    piles_free(&all);
    piles_free(&waits);
    map_free(&locks.numbers);
    free(locks.parents.items);
    return ok;
}

const struct rule rule_contended_lock = {
    "contended-lock",
    judge,
    "Move the holder's slow work out of the lock, or split the lock so that fewer share it.",
    "locks",
    .covers_callees = true,
    .least_ns = 100 * NS_PER_MS,
    .least_observations = 3,
};
