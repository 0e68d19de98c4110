#include "views/sites.h"

#include "model/site.h"
#include "views/core.h"
#include "views/unfreed.h"

#include <math.h>

enum { MAX_SUMS = 4 };

enum source { SUM_WEIGHT, SUM_COUNT, SUM_AMOUNT, SUM_UNFREED, SUM_HOLDER_SITE, SUM_NOT_RECORDED };

/* A view's `details`. Its columns are the profile's keys, the site, then the sums. */
struct layout {
    const char *profile; /* NULL for the selection's. */
    struct sum_column {
        const char *name;
        enum source source;
        enum column_type type;
    } sums[MAX_SUMS];
    const char *empty_reason;
};

struct group_key {
    uint32_t keys[SAMPLE_MAX_KEYS];
    uint32_t site;
    uint32_t holder_site;
};

struct group {
    struct group_key key;
    double sums[SUM_UNFREED];
};

struct tally {
    const struct model *model;
    const struct sample_totals *totals;
    bool splits_by_holder;
    struct site_finder sites;
    struct names keys; /* A key's number is its group's index, plus 1. */
    ARRAY(struct group) groups;
    struct unfreed unfreed;
};

static struct group *group_of(struct tally *tally, struct group_key key) {
    uint32_t number = names_intern(&tally->keys, (struct bytes){(const uint8_t *)&key, sizeof key});
    ARRAY_EXTEND(tally->groups, number);
    struct group *group = &tally->groups.items[number - 1];
    group->key = key;
    return group;
}

static void take(void *context, const struct sample *sample) {
    struct tally *tally = context;
    struct group_key key = {.site = site_of(&tally->sites, tally->model, sample->stack)};
    if (tally->splits_by_holder)
        key.holder_site = site_of(&tally->sites, tally->model, sample->holder_stack);
    memcpy(key.keys, sample->keys, sizeof key.keys);
    struct group *group = group_of(tally, key);
    group->sums[SUM_WEIGHT] += sample->weight;
    group->sums[SUM_COUNT] += sample->count;
    group->sums[SUM_AMOUNT] += sample->amount;
}

/* Allocations are thinned out more than what is unfreed, but a site took at least what it holds. */
static void cover_unfreed(struct tally *tally, bool from_the_start) {
    for (uint32_t site = 0; tally->unfreed.is_measured && site < tally->unfreed.bytes.count;
         site++) {
        double unfreed = unfreed_at(&tally->unfreed, site);
        struct group *group =
            unfreed > 0 ? group_of(tally, (struct group_key){.site = site}) : NULL;
        if (group && from_the_start)
            group->sums[SUM_WEIGHT] = fmax(group->sums[SUM_WEIGHT], unfreed);
    }
}

static struct cell site_cell(const struct tally *tally, uint32_t site) {
    return cell_text(site ? model_method(tally->model, site)->label : NULL);
}

static struct cell sum_cell(const struct tally *tally, const struct group *group,
                            enum source source) {
    if (source == SUM_UNFREED)
        return cell_number(unfreed_at(&tally->unfreed, group->key.site));
    /* Objects are estimates, with fractions that mean nothing. A half is common, and must round
     * the same way whatever the order of the samples did to its last bits. */
    if (source == SUM_AMOUNT)
        return cell_number(round(group->sums[source] + 1e-4));
    if (source == SUM_HOLDER_SITE)
        return site_cell(tally, group->key.holder_site);
    return source == SUM_NOT_RECORDED ? cell_null() : cell_number(group->sums[source]);
}

/* Returns the name of the weight's column. */
static const char *add_columns(struct table *table, const struct layout *layout,
                               const struct sample_totals *totals) {
    const struct profile *profile = &totals->profile;
    const char *weight = NULL;
    for (size_t i = 0; i < SAMPLE_MAX_KEYS && profile->keys[i]; i++)
        TABLE_COLUMNS(table, {profile->keys[i], COLUMN_NAME});
    TABLE_COLUMNS(table, {"site", COLUMN_NAME});
    for (size_t i = 0; i < MAX_SUMS && layout->sums[i].name; i++) {
        struct column column = {layout->sums[i].name, layout->sums[i].type};
        if (layout->sums[i].source == SUM_WEIGHT) {
            column.type = column_type_of(profile->unit);
            column.whole = totals->weight;
            weight = column.name;
        }
        table_add_columns(table, &column, 1);
    }
    return weight;
}

static void fill(struct table *table, const struct layout *layout, const struct tally *tally) {
    const struct profile *profile = &tally->totals->profile;
    const char *weight = add_columns(table, layout, tally->totals);
    for (size_t row = 0; row < tally->groups.count; row++) {
        const struct group *group = &tally->groups.items[row];
        struct cell *cell = table_add_row(table);
        for (size_t i = 0; i < SAMPLE_MAX_KEYS && profile->keys[i]; i++)
            *cell++ = cell_text(names_text(&tally->model->names, group->key.keys[i]));
        *cell++ = site_cell(tally, group->key.site);
        for (size_t i = 0; i < MAX_SUMS && layout->sums[i].name; i++)
            *cell++ = sum_cell(tally, group, layout->sums[i].source);
    }
    table_sort(table, tally->unfreed.is_measured ? "unfreed_bytes" : weight, SORT_DESCENDING);
    table->title = view_title(table, tally->totals, "site");
    table->empty_reason =
        tally->totals->is_present ? "Nothing matches the selection." : layout->empty_reason;
}

static bool build(const struct view_request *request, struct table *table, struct error *err) {
    const struct layout *layout = request->view->details;
    struct query *query = request->query;
    const char *selected = query->selection.profile;
    if (layout->profile && selected && strcmp(selected, layout->profile) != 0)
        return error_set(err, ERR_USAGE, "`view %s` shows the profile %s; `view sites` shows any",
                         request->view->name, layout->profile);
    struct sample_totals totals;
    struct tally tally = {&query->model, &totals, request->view == &view_locks};
    struct sample_request samples = {query->selection.event ? NULL : layout->profile,
                                     SAMPLES_OF_ANYONE, take, &tally};
    bool ok = query_samples(query, &samples, &totals, err);
    if (ok && layout->profile && strcmp(totals.profile.name, layout->profile) != 0) {
        if (totals.is_present)
            ok = error_set(err, ERR_USAGE, "%s events are not of the profile %s; try `view sites`",
                           query->selection.event, layout->profile);
        totals.profile = *profile_named(layout->profile);
    }
    if (ok && request->view == &view_nativemem && totals.is_present) {
        ok = unfreed_find(query, &tally.sites, &tally.unfreed, err);
        cover_unfreed(&tally, !query->selection.from);
    }
    if (ok)
        fill(table, layout, &tally);
    site_finder_free(&tally.sites);
    names_free(&tally.keys);
    free(tally.groups.items);
    unfreed_free(&tally.unfreed);
    return ok;
}

const struct view view_sites = {
    "sites", "any profile, by the deepest frame of the application's own code", build,
    &(const struct layout){
        NULL, {{"weight", SUM_WEIGHT}, {"samples", SUM_COUNT, COLUMN_COUNT}}, "No samples."}};

const struct view view_alloc = {
    "alloc", "allocated memory, by class and site", build,
    &(const struct layout){"alloc",
                           {{"bytes", SUM_WEIGHT}, {"objects", SUM_AMOUNT, COLUMN_COUNT}},
                           "The recording has no allocation samples."}};

const struct view view_live_without_ages = {
    "live", NULL, build,
    &(const struct layout){"live",
                           {{"bytes", SUM_WEIGHT},
                            {"objects", SUM_AMOUNT, COLUMN_COUNT},
                            {"age_ns", SUM_NOT_RECORDED, COLUMN_DURATION},
                            {"growth_per_s", SUM_NOT_RECORDED, COLUMN_BYTES}},
                           "The recording has no live objects."}};

const struct view view_nativemem = {
    "nativemem", "native memory that was allocated, and never freed, by site", build,
    &(const struct layout){"nativemem",
                           {{"bytes", SUM_WEIGHT}, {"unfreed_bytes", SUM_UNFREED, COLUMN_BYTES}},
                           "The recording has no native allocations. They need `-e nativemem`, "
                           "which is not in the default set."}};

const struct view view_locks = {
    "locks", "waits for locks, by class, site and holder", build,
    &(const struct layout){"lock",
                           {{"holder_site", SUM_HOLDER_SITE, COLUMN_NAME},
                            {"waits", SUM_COUNT, COLUMN_COUNT},
                            {"wait_ns", SUM_WEIGHT}},
                           "The recording has no waits for locks."}};

const struct view view_pinning = {
    "pinning", "waits in which a virtual thread kept its carrier, by reason and site", build,
    &(const struct layout){"pinning",
                           {{"waits", SUM_COUNT, COLUMN_COUNT}, {"pinned_ns", SUM_WEIGHT}},
                           "The recording has no pinned virtual threads."}};

const struct view view_io = {
    "io", "file and socket operations, by target and site", build,
    &(const struct layout){"io",
                           {{"ops", SUM_COUNT, COLUMN_COUNT},
                            {"bytes", SUM_AMOUNT, COLUMN_BYTES},
                            {"time_ns", SUM_WEIGHT}},
                           "The recording has no file or socket operations."}};

const struct view view_exceptions = {
    "exceptions", "exceptions, by class and site", build,
    &(const struct layout){"exceptions",
                           {{"count", SUM_WEIGHT}},
                           "The recording has no exceptions. The source `exceptions` counts them, "
                           "but not with --gentle."}};

const struct view view_ttsp = {
    "ttsp", "the code that kept the JVM from reaching safepoints, by site", build,
    &(const struct layout){"ttsp",
                           {{"safepoints", SUM_COUNT, COLUMN_COUNT}, {"delay_ns", SUM_WEIGHT}},
                           "The recording has no delayed safepoints. They need `--ttsp`, which is "
                           "not in the default set."}};

const struct view view_jms = {
    "jms", "JMS messages, by destination and site", build,
    &(const struct layout){"jms",
                           {{"count", SUM_COUNT, COLUMN_COUNT}, {"time_ns", SUM_WEIGHT}},
                           "The recording has no JMS operations. They need `-e jms`, which is not "
                           "in the default set."}};

const struct view view_jndi = {
    "jndi", "JNDI look-ups, by name and site", build,
    &(const struct layout){"jndi",
                           {{"count", SUM_COUNT, COLUMN_COUNT}, {"time_ns", SUM_WEIGHT}},
                           "The recording has no JNDI look-ups. They need `-e jndi`, which is not "
                           "in the default set."}};

const struct view view_directory = {
    "directory", "directory streams, by path and site", build,
    &(const struct layout){"directory",
                           {{"count", SUM_COUNT, COLUMN_COUNT},
                            {"entries", SUM_AMOUNT, COLUMN_COUNT},
                            {"time_ns", SUM_WEIGHT}},
                           "The recording has no directory streams. They need `-e directory`, "
                           "which is not in the default set."}};

const struct view view_process = {
    "process", "child processes, by program, exit status and site", build,
    &(const struct layout){"process",
                           {{"count", SUM_COUNT, COLUMN_COUNT}, {"time_ns", SUM_WEIGHT}},
                           "The recording has no child processes. They need `-e process`, which is "
                           "not in the default set."}};

const struct view view_steps = {
    "steps", "the API's spans that were opened within a request, by name and site", build,
    &(const struct layout){
        "steps",
        {{"count", SUM_COUNT, COLUMN_COUNT}, {"time_ns", SUM_WEIGHT}},
        "The recording has no spans within requests. The outermost ones are in `view endpoints`."}};

const struct view view_custom = {
    "custom", "the API's custom events, by name and site", build,
    &(const struct layout){"custom",
                           {{"count", SUM_WEIGHT}},
                           "The recording has no custom events of ijen.jar's or the C API's."}};
