/* Garbage: large objects, or very many small ones. */
#include "views/findings/rule.h"

enum { LARGE_BYTES = 512 * KIB };

/* The garbage of a driver, of exceptions or of a set-up goes with that fault. */
static bool by_class(const struct pile *pile, struct pile_key *key) {
    key->keys[0] = pile->key.keys[0];
    return pile->key.activity == ACTIVITY_OWN && pile->key.place.site != 0;
}

static bool by_site(const struct pile *pile, struct pile_key *key) {
    (void)pile;
    (void)key;
    return true;
}

/* A leak explains only as much as it keeps. */
static bool is_explained(struct inquiry *inquiry, const struct pile *pile) {
    const struct finding *found = inquiry_found(inquiry, NULL, pile->key.place);
    return found && (found->rule != &rule_heap_leak || found->bytes >= pile->weight / 4);
}

static double cpu_at(const struct piles *cpu, struct place place) {
    return piles_at(cpu, (struct pile_key){place}).weight;
}

static void add(struct inquiry *inquiry, const struct pile *pile, double cpu_ns, const char *what) {
    struct place place = pile->key.place;
    double rate = inquiry_rate(inquiry, place, pile->weight);
    struct finding *finding = inquiry_add(inquiry, place, cpu_ns);
    finding->bytes = pile->weight;
    finding->observations = pile->observations;
    finding->covers = place.site;
    /* Not all that CPU time is the allocation's, so it alone makes nothing urgent. */
    finding->severity = finding->severity > SEVERITY_LOW ||
                                inquiry_rate(inquiry, (struct place){0}, pile->weight) >= 500 * MIB
                            ? SEVERITY_MEDIUM
                            : SEVERITY_LOW;
    finding->summary = inquiry_say(inquiry, "%s allocates %s %s in %s, %s.",
                                   inquiry_subject(inquiry, place), inquiry_size(inquiry, rate),
                                   inquiry_per(place), inquiry_site(inquiry, place.site), what);
    if (cpu_ns > 0)
        finding->summary = inquiry_say(
            inquiry, "%s That code takes %s of CPU time %s.", finding->summary,
            inquiry_time(inquiry, inquiry_rate(inquiry, place, cpu_ns)), inquiry_per(place));
}

static void judge_large(struct inquiry *inquiry, const struct pile *pile, double cpu_ns) {
    struct place place = pile->key.place;
    if (!(pile->amount >= 10 && pile->weight >= pile->amount * LARGE_BYTES) ||
        pile->weight < 32 * MIB ||
        inquiry_rate(inquiry, place, pile->weight) < (place.endpoint ? LARGE_BYTES : 50 * MIB) ||
        is_explained(inquiry, pile))
        return;
    add(inquiry, pile, cpu_ns,
        inquiry_say(inquiry, "as large objects: %s of %s each",
                    inquiry_name(inquiry, pile->key.keys[0]),
                    inquiry_size(inquiry, pile->weight / pile->amount)));
}

/* Code that computes for long over each byte that it allocates is a hot spot instead. Outside
 * requests, a site with all kinds of objects is just where a library was called. */
static void judge_heavy(struct inquiry *inquiry, const struct pile *pile, double cpu_ns) {
    struct place place = pile->key.place;
    if ((!place.endpoint && pile->top_weight < pile->weight / 2) || pile->weight < 128 * MIB ||
        pile->weight < cpu_ns / NS_PER_S * 300 * MIB ||
        inquiry_rate(inquiry, place, pile->weight) < (place.endpoint ? 4 * MIB : 200 * MIB) ||
        is_explained(inquiry, pile))
        return;
    add(inquiry, pile, cpu_ns,
        inquiry_say(inquiry, "%.0f%% of it as %s", 100 * pile->top_weight / pile->weight,
                    inquiry_name(inquiry, pile->top.keys[0])));
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    const struct piles *all = piles_of(inquiry, "alloc", err);
    const struct piles *cpu = all ? piles_of(inquiry, "cpu", err) : NULL;
    if (!cpu)
        return false;
    bool is_of_large = inquiry->rule == &rule_large_allocation;
    struct piles classes = {0};
    struct piles sites = {0};
    piles_fold(all, by_class, &classes);
    piles_fold(&classes, by_site, &sites);
    const struct piles *judged = is_of_large ? &classes : &sites;
    for (size_t i = 0; i < judged->all.count; i++) {
        const struct pile *pile = &judged->all.items[i];
        (is_of_large ? judge_large : judge_heavy)(inquiry, pile, cpu_at(cpu, pile->key.place));
    }
    piles_free(&classes);
    piles_free(&sites);
    return true;
}

const struct rule rule_large_allocation = {
    "large-allocation",
    judge,
    "Stream the data, size the buffer to what it holds, or reuse it. Each is cleared in full, and "
    "brings the next collection nearer.",
    "alloc",
    .covers_callees = true,
    .bytes_per_second = GIB,
};

const struct rule rule_heavy_allocation = {
    "heavy-allocation",
    judge,
    "Look in its loops for copies, boxing, and strings that are joined with +.",
    "tree --profile alloc",
    "--callees",
    .covers_callees = true,
    .least_observations = 10,
    .bytes_per_second = GIB,
};
