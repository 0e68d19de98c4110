/* So many exceptions that they cannot be exceptional. */
#include "views/findings/rule.h"

static bool is_storm(const struct inquiry *inquiry, const struct pile *pile, double cpu_ns) {
    struct place place = pile->key.place;
    double rate = inquiry_rate(inquiry, place, pile->weight);
    double per_second = inquiry_rate(inquiry, (struct place){0}, pile->weight);
    if (place.endpoint) {
        /* One for each failed request is what exceptions are for. */
        double errors = inquiry_record(inquiry, place.endpoint)->totals.errors;
        return rate >= 5 || (rate >= 0.5 && per_second >= 1000 && pile->weight > 2 * errors);
    }
    /* One without a stack trace costs next to nothing. */
    return per_second >= 1000 && (cpu_ns >= 0.02 * inquiry->cpu_ns || per_second >= 20000);
}

static bool by_class(const struct pile *pile, struct pile_key *key) {
    *key = (struct pile_key){.keys = {pile->key.keys[0]}};
    return true;
}

/* In a storm, a stack stands for exceptions of its class that may have come from elsewhere. */
static bool is_certain(const struct pile *pile, const struct piles *classes) {
    return pile->weight >=
           piles_at(classes, (struct pile_key){.keys = {pile->top.keys[0]}}).weight / 10;
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    const struct piles *all = piles_of(inquiry, "exceptions", err);
    const struct piles *cpu = all ? piles_of(inquiry, "cpu", err) : NULL;
    if (!cpu)
        return false;
    struct piles sites = {0};
    struct piles classes = {0};
    piles_fold(all, pile_by_place, &sites);
    piles_fold(all, by_class, &classes);
    for (size_t i = 0; i < sites.all.count; i++) {
        const struct pile *pile = &sites.all.items[i];
        struct place place = pile->key.place;
        double cpu_ns = piles_at(cpu, (struct pile_key){place, ACTIVITY_THROWING}).weight;
        if (!is_storm(inquiry, pile, cpu_ns) || !is_certain(pile, &classes))
            continue;
        struct finding *finding = inquiry_add(inquiry, place, cpu_ns);
        finding->observations = pile->weight;
        finding->covers = place.site;
        finding_grade_repeats(finding, inquiry_rate(inquiry, place, pile->weight));
        finding->summary = inquiry_say(
            inquiry, "%s makes %s exceptions %s in %s, %s %s.", inquiry_subject(inquiry, place),
            inquiry_count(inquiry, inquiry_rate(inquiry, place, pile->weight)), inquiry_per(place),
            inquiry_site(inquiry, place.site), pile->top_weight < pile->weight ? "such as" : "all",
            inquiry_name(inquiry, pile->top.keys[0]));
        if (cpu_ns > 0)
            finding->summary = inquiry_say(
                inquiry, "%s They take %s of CPU time %s.", finding->summary,
                inquiry_time(inquiry, inquiry_rate(inquiry, place, cpu_ns)), inquiry_per(place));
    }
    piles_free(&sites);
    piles_free(&classes);
    return true;
}

const struct rule rule_exceptions = {
    "exceptions-as-control-flow",
    judge,
    "Test for the case first, or return a value that tells of it. Each exception walks the stack.",
    "exceptions",
    .least_observations = 1000,
};
