#include "views/unfreed.h"

#include "query/events.h"
#include "query/samples.h"

#include <math.h>

struct step {
    int64_t time_ns;
    uint64_t address;
    double size; /* 0 for a free, and for an allocation that is not selected. */
    uint32_t site;
    uint32_t serial;
};

struct ledger {
    struct query *query;
    struct site_finder *sites;
    bool has_frees;
    ARRAY(struct step) steps;  /* Of one chunk. */
    ARRAY(struct step) blocks; /* The latest at each address. */
    struct map by_address;     /* The index in `blocks`, plus 1. */
};

static bool take(void *context, struct event *event, struct error *err) {
    (void)err;
    struct ledger *ledger = context;
    struct step step = {event->time_ns,
                        (uint64_t)jfr_integer_or(jfr_get(event->value, "address"), 0),
                        .serial = (uint32_t)ledger->steps.count};
    if (strcmp(event->value.type->name, "profiler.Free") == 0)
        ledger->has_frees = true;
    else if (event_is_selected(event) && jfr_number(jfr_get(event->value, "size"), &step.size))
        step.site = site_of(ledger->sites, &ledger->query->model, event_stack(event));
    ARRAY_PUSH(ledger->steps, step);
    return true;
}

static int compare_steps(const void *left, const void *right) {
    const struct step *a = left;
    const struct step *b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

/* Each thread writes through a buffer of its own, so a free may be stored before its malloc. */
static bool replay(void *context, const struct jfr_chunk *chunk, struct error *err) {
    (void)chunk;
    (void)err;
    struct ledger *ledger = context;
    if (ledger->steps.count > 0)
        qsort(ledger->steps.items, ledger->steps.count, sizeof(struct step), compare_steps);
    for (size_t i = 0; i < ledger->steps.count; i++) {
        struct step step = ledger->steps.items[i];
        uint32_t known = map_get(&ledger->by_address, step.address);
        if (known) {
            ledger->blocks.items[known - 1] = step;
        } else if (step.size > 0) {
            ARRAY_PUSH(ledger->blocks, step);
            memory_require(
                map_put(&ledger->by_address, step.address, (uint32_t)ledger->blocks.count));
        }
    }
    ledger->steps.count = 0;
    return true;
}

/* async-profiler records every free instead. */
static bool replay_frees(struct query *query, struct site_finder *sites, struct unfreed *unfreed,
                         struct error *err) {
    static const char *const TYPES[] = {"profiler.Malloc", "profiler.Free", NULL};
    struct ledger ledger = {query, sites};
    struct event_request request = {TYPES, take, &ledger, .end_chunk = replay,
                                    .ignores_selection = true};
    bool ok = query_events(query, &request, err);
    unfreed->is_measured = ledger.has_frees;
    for (size_t i = 0; i < ledger.blocks.count; i++) {
        const struct step *block = &ledger.blocks.items[i];
        ARRAY_EXTEND(unfreed->bytes, (size_t)block->site + 1);
        unfreed->bytes.items[block->site] += block->size;
    }
    free(ledger.steps.items);
    free(ledger.blocks.items);
    map_free(&ledger.by_address);
    return ok;
}

struct listing {
    struct query *query;
    struct site_finder *sites;
    struct unfreed *unfreed;
};

static void take_listed(void *context, const struct sample *sample) {
    const struct listing *listing = context;
    uint32_t site = site_of(listing->sites, &listing->query->model, sample->stack);
    ARRAY_EXTEND(listing->unfreed->bytes, (size_t)site + 1);
    listing->unfreed->bytes.items[site] += sample->weight;
}

bool unfreed_find(struct query *query, struct site_finder *sites, struct unfreed *unfreed,
                  struct error *err) {
    if (!query_has_profile(query, "unfreed"))
        return replay_frees(query, sites, unfreed, err);
    struct listing listing = {query, sites, unfreed};
    struct sample_totals totals;
    bool ok = query_samples(query, &(struct sample_request){"unfreed", 0, take_listed, &listing},
                            &totals, err);
    unfreed->is_measured = totals.is_present;
    return ok;
}

double unfreed_at(const struct unfreed *unfreed, uint32_t site) {
    if (!unfreed->is_measured)
        return NAN;
    return site < unfreed->bytes.count ? unfreed->bytes.items[site] : 0;
}

void unfreed_free(struct unfreed *unfreed) {
    free(unfreed->bytes.items);
}
