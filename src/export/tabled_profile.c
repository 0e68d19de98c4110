#include "export/tabled_profile.h"

#include "export/source_file.h"

#include <math.h>

/* Go's names where it has them, because pprof's flags and the fleet stores go by those. */
static const struct naming {
    const char *profile;
    const char *weight;
    const char *count; /* NULL for none. Of a weight in bytes, it counts objects. */
} NAMINGS[] = {
    {"cpu", "cpu", "samples"},
    {"wall", "wall", "samples"},
    {"alloc", "alloc_space", "alloc_objects"},
    {"live", "inuse_space", "inuse_objects"},
    {"nativemem", "malloc"},
    {"lock", "delay", "contentions"},
    {"io", "io", "operations"},
    {"trace", "trace", "calls"},
};

static const char *const UNIT_NAMES[] = {
    [UNIT_NONE] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};

uint32_t tabled_string(struct tabled_profile *profile, const char *text) {
    return *text ? names_intern(&profile->strings, bytes_of(text)) : 0;
}

char **tabled_string_table(struct tabled_profile *profile, size_t *count) {
    *count = (size_t)names_count(&profile->strings) + 1;
    char **table = ARENA_NEW(&profile->arena, char *, *count);
    for (uint32_t i = 0; i < *count; i++)
        table[i] = (char *)(i ? names_text(&profile->strings, i) : "");
    return table;
}

/* Neither format tells the tiers of compilation apart. The thread is a label, not a root. */
static uint32_t intern_stack(struct tabled_profile *profile, struct stack stack) {
    profile->frames.count = 0;
    for (uint32_t i = profile->query->selection.by_thread; i < stack.depth; i++) {
        struct frame frame = stack.frames[i];
        frame.kind = frame.kind == FRAME_KERNEL ? FRAME_KERNEL : FRAME_NATIVE;
        ARRAY_PUSH(profile->frames, frame);
    }
    struct stack plain = {profile->frames.items, (uint32_t)profile->frames.count};
    return stack_table_intern(&profile->stacks, plain, NULL);
}

static struct tabled_sample *find_sample(struct tabled_profile *profile,
                                         const struct tabled_identity *identity) {
    uint64_t hash = hash_bytes(0, identity, sizeof *identity);
    for (uint32_t found; (found = map_get(&profile->sample_by_hash, hash)) != 0; hash++) {
        struct tabled_sample *known = &profile->samples.items[found - 1];
        if (memcmp(&known->identity, identity, sizeof *identity) == 0)
            return known;
    }
    ARRAY_PUSH(profile->samples, (struct tabled_sample){*identity});
    memory_require(map_put(&profile->sample_by_hash, hash, (uint32_t)profile->samples.count));
    return &profile->samples.items[profile->samples.count - 1];
}

static void take(void *context, const struct sample *sample) {
    struct tabled_profile *profile = context;
    struct tabled_identity identity = {intern_stack(profile, sample->stack),
                                       profile->query->selection.by_thread ? sample->thread : 0};
    memcpy(identity.keys, sample->keys, sizeof identity.keys);
    struct tabled_sample *merged = find_sample(profile, &identity);
    merged->weight += sample->weight;
    merged->count += sample->count;
    merged->amount += sample->amount;
}

static uint32_t function_of(struct tabled_profile *profile, uint32_t id) {
    uint32_t found = map_get(&profile->function_by_method, id);
    if (found)
        return found;
    const struct method *method = model_method(&profile->query->model, id);
    struct tabled_function function = {
        .name = tabled_string(profile, *method->label ? method->label : "[unknown]"),
        .file = tabled_string(profile, source_file_of(method, &profile->arena)),
        .origin = method->origin,
    };
    if (method->origin == METHOD_NATIVE && *method->class_name)
        function.library = names_intern(&profile->libraries, bytes_of(method->class_name));
    ARRAY_PUSH(profile->functions, function);
    memory_require(map_put(&profile->function_by_method, id, (uint32_t)profile->functions.count));
    return (uint32_t)profile->functions.count;
}

static void list_locations(struct tabled_profile *profile) {
    ARRAY_EXTEND(profile->node_locations, profile->stacks.nodes.count);
    for (size_t node = 1; node < profile->stacks.nodes.count; node++) {
        struct frame frame = profile->stacks.nodes.items[node].frame;
        uint32_t id = map_get(&profile->location_by_frame, frame_key(frame));
        if (id == 0) {
            struct tabled_location location = {function_of(profile, frame.method), frame.line,
                                               frame.kind == FRAME_KERNEL};
            ARRAY_PUSH(profile->locations, location);
            id = (uint32_t)profile->locations.count;
            memory_require(map_put(&profile->location_by_frame, frame_key(frame), id));
        }
        profile->node_locations.items[node] = id;
    }
}

/* Values are integers. Each passes what rounding took from it to the next, so the total holds. */
static int64_t round_carrying(double value, double *carry) {
    if (!(fabs(value) < 0x1p62))
        return value > 0 ? INT64_MAX : 0;
    double rounded = floor(value + *carry + 0.5);
    *carry += value - rounded;
    return (int64_t)rounded;
}

static struct naming naming_of(const struct tabled_profile *profile) {
    const struct profile *measured = &profile->totals.profile;
    if (measured->unit == UNIT_NONE)
        return (struct naming){.weight = measured->is_sampled ? "samples" : measured->name};
    struct naming naming = {.weight = measured->name};
    for (size_t i = 0; i < COUNT_OF(NAMINGS); i++) {
        if (strcmp(NAMINGS[i].profile, measured->name) == 0)
            naming = NAMINGS[i];
    }
    for (size_t i = 0; measured->unit == UNIT_BYTES && i < profile->samples.count; i++) {
        if (isnan(profile->samples.items[i].amount))
            naming.count = NULL;
    }
    return naming;
}

static void add_type(struct tabled_profile *profile, const char *name, enum unit unit) {
    struct tabled_type *type = &profile->types[profile->type_count++];
    type->name = tabled_string(profile, name);
    type->unit = tabled_string(profile, UNIT_NAMES[unit]);
}

static void settle_values(struct tabled_profile *profile) {
    const struct sample_totals *totals = &profile->totals;
    enum unit unit = totals->profile.unit;
    struct naming naming = naming_of(profile);
    if (naming.count)
        add_type(profile, naming.count, UNIT_NONE);
    add_type(profile, naming.weight, unit);

    double count_carry = 0;
    double weight_carry = 0;
    bool has_fractions = false;
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct tabled_sample *sample = &profile->samples.items[i];
        if (naming.count)
            sample->values[0] =
                round_carrying(unit == UNIT_BYTES ? sample->amount : sample->count, &count_carry);
        sample->values[profile->type_count - 1] = round_carrying(sample->weight, &weight_carry);
        has_fractions |= sample->weight != floor(sample->weight);
    }
    if (has_fractions && unit == UNIT_NONE)
        recording_warn(profile->query->recording,
                       "this format holds whole numbers, so fractional counts were rounded");
    if (totals->profile.is_sampled && unit == UNIT_NANOSECONDS && totals->count > 0)
        profile->period_ns = round_carrying(totals->weight / totals->count, &(double){0});
}

bool tabled_profile_read(struct tabled_profile *profile, struct query *query, struct error *err) {
    *profile = (struct tabled_profile){.query = query};
    struct sample_request request = {NULL, SAMPLES_SHAPED | SAMPLES_WITH_LINES, take, profile};
    if (!query_samples(query, &request, &profile->totals, err))
        return false;
    list_locations(profile);
    settle_values(profile);
    return true;
}

void tabled_profile_free(struct tabled_profile *profile) {
    free(profile->samples.items);
    free(profile->locations.items);
    free(profile->functions.items);
    free(profile->frames.items);
    free(profile->node_locations.items);
    names_free(&profile->libraries);
    names_free(&profile->strings);
    stack_table_free(&profile->stacks);
    map_free(&profile->sample_by_hash);
    map_free(&profile->location_by_frame);
    map_free(&profile->function_by_method);
    arena_free(&profile->arena);
}
