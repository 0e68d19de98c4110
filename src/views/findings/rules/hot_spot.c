/* CPU time that gathers in one place, and that no earlier finding explains. */
#include "views/findings/rule.h"

struct cover {
    const struct inquiry *inquiry;
    struct map sites, callers; /* With their endpoints. */
};

static uint64_t key_of(uint32_t endpoint, uint32_t method) {
    return (uint64_t)endpoint << 32 | method;
}

static void find_covered(struct cover *cover) {
    const struct inquiry *inquiry = cover->inquiry;
    for (size_t i = 0; i < inquiry->findings.count; i++) {
        const struct finding *finding = &inquiry->findings.items[i];
        struct map *methods = finding->rule->covers_callees ? &cover->callers : &cover->sites;
        memory_require(map_put(methods, key_of(finding->place.endpoint, finding->covers), 1));
        if (finding->rule == &rule_contended_lock) /* Its holder may serve no request. */
            memory_require(map_put(methods, key_of(0, finding->covers), 1));
    }
}

static bool is_judged(const struct inquiry *inquiry, const struct pile_key *key) {
    bool is_own = key->activity == ACTIVITY_OWN ||
                  (key->activity == ACTIVITY_JDBC && !inquiry->statements.is_present) ||
                  key->activity == ACTIVITY_AWAITING; /* A join may run the task itself. */
    return is_own && inquiry_owner(inquiry, key->place.site) != CODE_OF_JDK;
}

static bool refine(void *context, const struct sample *sample, struct pile_key *key) {
    const struct cover *cover = context;
    const struct model *model = &cover->inquiry->query->model;
    if (!is_judged(cover->inquiry, key) ||
        map_get(&cover->sites, key_of(key->place.endpoint, key->place.site)))
        return false;
    key->activity = ACTIVITY_OWN;
    for (uint32_t i = 0; i < sample->stack.depth; i++) {
        uint32_t method = sample->stack.frames[i].method;
        if (map_get(&cover->callers, key_of(key->place.endpoint, method)))
            return false;
        key->leaf = model_method(model, method)->origin == METHOD_JAVA ? method : key->leaf;
    }
    return true;
}

/* Every program spends its time somewhere, and one that is busy with many things has no spot. */
static bool is_hot(const struct inquiry *inquiry, const struct pile *pile) {
    struct place place = pile->key.place;
    if (place.endpoint)
        return pile->observations >= 15 && inquiry_requests(inquiry, place) >= 3 &&
               inquiry_rate(inquiry, place, pile->weight) >= 2 * NS_PER_MS &&
               pile->weight >= 0.3 * inquiry->traffic.items[place.endpoint].cpu_ns;
    return pile->observations >= 50 && pile->weight >= 0.25 * inquiry->cpu_ns &&
           inquiry_share(inquiry, place, pile->weight) >= 0.1 &&
           pile->top_weight >= 0.3 * pile->weight;
}

static bool is_overshadowed(const struct inquiry *inquiry, const struct pile *pile) {
    for (size_t i = 0; pile->key.place.endpoint && i < inquiry->findings.count; i++) {
        const struct finding *other = &inquiry->findings.items[i];
        if (other->place.endpoint == pile->key.place.endpoint && other->time_ns >= 5 * pile->weight)
            return true;
    }
    return false;
}

/* A hot loop may lie across two methods. */
static bool is_hottest(const struct piles *sites, const struct pile *pile) {
    uint32_t endpoint = pile->key.place.endpoint;
    for (size_t i = 0; endpoint && i < sites->all.count; i++) {
        const struct pile *other = &sites->all.items[i];
        if (other->key.place.endpoint == endpoint &&
            (other->weight > pile->weight || (other->weight == pile->weight && other < pile)))
            return false;
    }
    return true;
}

static void add(struct inquiry *inquiry, const struct pile *pile) {
    struct place place = pile->key.place;
    double all_ns =
        place.endpoint ? inquiry->traffic.items[place.endpoint].cpu_ns : inquiry->cpu_ns;
    struct finding *finding = inquiry_add(inquiry, place, pile->weight);
    /* Requests that wait for a processor take longer, which makes this no less their trouble. */
    if (place.endpoint && inquiry_rate(inquiry, place, pile->weight) >= 20 * NS_PER_MS)
        finding->severity = SEVERITY_HIGH;
    else if (!place.endpoint && finding->severity == SEVERITY_HIGH)
        finding->severity = SEVERITY_MEDIUM; /* It may be the program's very purpose. */
    finding->summary =
        inquiry_say(inquiry, "%s CPU time in one hot spot, %s: %.0f%% of all that %s uses.",
                    inquiry_lead(inquiry, finding), inquiry_site(inquiry, place.site),
                    100 * pile->weight / all_ns, place.endpoint ? "the endpoint" : "the JVM");
    if (pile->top.leaf != place.site && pile->top_weight >= 0.3 * pile->weight)
        finding->summary = inquiry_say(inquiry, "%s Of that, %.0f%% is in %s.", finding->summary,
                                       100 * pile->top_weight / pile->weight,
                                       inquiry_site(inquiry, pile->top.leaf));
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    struct cover cover = {inquiry};
    struct piles leaves = {0};
    struct piles sites = {0};
    find_covered(&cover);
    bool ok = piles_load(inquiry, &(struct pile_query){"cpu", false, refine, &cover}, &leaves, err);
    piles_fold(&leaves, pile_by_place, &sites);
    for (size_t i = 0; ok && i < sites.all.count; i++) {
        const struct pile *pile = &sites.all.items[i];
        if (is_hot(inquiry, pile) && is_hottest(&sites, pile) && !is_overshadowed(inquiry, pile))
            add(inquiry, pile);
    }
    map_free(&cover.sites);
    map_free(&cover.callers);
    piles_free(&leaves);
    piles_free(&sites);
    return ok;
}

const struct rule rule_hot_spot = {
    "cpu-hot-spot",
    judge,
    "Look for work that is repeated or grows with the square of the data: a better algorithm or a "
    "cache pays most here.",
    "tree --profile cpu --lines",
    "--callees",
    .least_ns = 100 * NS_PER_MS,
};
