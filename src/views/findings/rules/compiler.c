/* Trouble of the JIT compilers: code that is given up without end, and no room for more. */
#include "query/events.h"
#include "views/findings/rule.h"

/* The JVM recompiles after a few traps at one place. Hundreds mean that this does not help. */
enum { STORM = 300, STORM_PER_SECOND = 5 };

struct traps {
    struct inquiry *inquiry;
    struct piles places;
};

static bool take_trap(void *context, struct event *event, struct error *err) {
    (void)err;
    struct traps *traps = context;
    struct pile_key key = {{0, event_method(event, "method")}};
    key.keys[0] = event_name(event, "reason");
    key.keys[1] = (uint32_t)jfr_integer_or(jfr_get(event->value, "lineNumber"), 0);
    piles_add(&traps->places, key, &(struct pile){key, 1});
    return true;
}

static bool judge_traps(struct inquiry *inquiry, struct error *err) {
    static const char *const TYPES[] = {"jdk.Deoptimization", NULL};
    struct traps traps = {inquiry};
    bool ok = query_events(inquiry->query, &(struct event_request){TYPES, take_trap, &traps}, err);
    for (size_t i = 0; ok && i < traps.places.all.count; i++) {
        const struct pile *pile = &traps.places.all.items[i];
        struct place place = pile->key.place;
        if (pile->weight < STORM || inquiry_rate(inquiry, place, pile->weight) < STORM_PER_SECOND)
            continue;
        struct finding *finding = inquiry_add(inquiry, place, 0);
        finding->severity = SEVERITY_MEDIUM;
        finding->summary = inquiry_say(
            inquiry, "%s was deoptimised at least %s times in %s, at line %d, for the reason %s.",
            inquiry_site(inquiry, place.site), inquiry_count(inquiry, pile->weight),
            inquiry_time(inquiry, inquiry->duration_ns), (int)pile->key.keys[1],
            inquiry_name(inquiry, pile->key.keys[0]));
    }
    piles_free(&traps.places);
    return ok;
}

static bool take_fullness(void *context, struct event *event, struct error *err) {
    (void)err;
    uint32_t *heap = context;
    if (strcmp(event->value.type->name, "jdk.CodeCacheFull") == 0 ||
        jfr_integer_or(jfr_get(event->value, "fullCount"), 0) > 0)
        *heap = event_name(event, "codeBlobType");
    return true;
}

static bool judge_cache(struct inquiry *inquiry, struct error *err) {
    static const char *const TYPES[] = {"jdk.CodeCacheFull", "jdk.CodeCacheStatistics", NULL};
    uint32_t heap = 0;
    if (!query_events(inquiry->query, &(struct event_request){TYPES, take_fullness, &heap}, err))
        return false;
    if (heap) {
        struct finding *finding = inquiry_add(inquiry, (struct place){0}, 0);
        finding->severity = SEVERITY_HIGH;
        finding->summary = inquiry_say(
            inquiry,
            "The code cache (%s) has been full, which stops the JIT compilers: hot code may be "
            "left interpreted.",
            inquiry_name(inquiry, heap));
    }
    return true;
}

const struct rule rule_deoptimization = {
    "deoptimization-storm",
    judge_traps,
    "Each falls back to the interpreter. Move the branch or the call that keeps changing into a "
    "method of its own, and try a later JDK.",
    "deoptimizations",
};

const struct rule rule_code_cache_full = {
    "code-cache-full",
    judge_cache,
    "Raise -XX:ReservedCodeCacheSize. If it fills again, look for classes that are generated "
    "without end.",
    "code-cache",
};
