/* Says when the silence of the other rules means nothing. A JVM that was watched for a while and
 * did nothing is not such a case: it is idle. */
#include "views/findings/rule.h"

enum { SHORTEST_MS = 900, ENOUGH_SAMPLES = 50 };

static const char *reason_of(struct inquiry *inquiry, double samples) {
    const struct recording *recording = inquiry->query->recording;
    if (recording->has_bare_counts)
        return "The input does not say what it counts, so it is too little to judge by.";
    if (samples >= ENOUGH_SAMPLES)
        return NULL;
    if (inquiry->duration_ns < SHORTEST_MS * NS_PER_MS ||
        inquiry->cpu_ns >= inquiry->duration_ns / 2)
        return inquiry_say(inquiry, "%s with %s CPU samples is too little data to judge by.",
                           inquiry_time(inquiry, inquiry->duration_ns),
                           inquiry_count(inquiry, samples));
    return NULL;
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    const struct piles *cpu = piles_of(inquiry, "cpu", err);
    double samples = 0;
    for (size_t i = 0; cpu && i < cpu->all.count; i++)
        samples += cpu->all.items[i].observations;
    const char *reason = cpu ? reason_of(inquiry, samples) : NULL;
    if (reason)
        inquiry_add(inquiry, (struct place){0}, 0)->summary = reason;
    return cpu != NULL;
}

const struct rule rule_too_little_data = {
    "too-little-data",
    judge,
    "Record for 30 s or more with the default sources, while the program does its usual work.",
    "quality",
};
