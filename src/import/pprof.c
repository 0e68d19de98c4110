/* pprof profiles. Each kind of value becomes an event type, `pprof.NAME`. */
#include "base/pattern.h"
#include "import/converter.h"
#include "import/pprof_measures.h"
#include "import/resolver.h"
#include "import/stack_builder.h"

#include <inttypes.h>

/* The whole message is decoded at once. */
#define MAX_DECODED_BYTES GIB

/* Some writers put the time of the end where the duration belongs. */
#define MAX_DURATION_NS (NS_PER_S * 3600 * 24 * 3650)

/* A location can stand for many frames, so a small file could ask for any amount of work. */
enum { MAX_FRAMES_PER_BYTE = 32 };

struct importer {
    const struct converter_job *job;
    const Pprof__Profile *profile;
    struct map locations, functions, mappings; /* From an id to its index, plus 1. */
    struct pprof_measure measures[PPROF_MAX_VALUES];
    size_t measure_count;
    struct stack_builder stacks;
    uint64_t frames_left;
    struct arena arena;
    uint64_t allocated;
};

/* A profile has no magic number, but starts with one of its own fields. */
static bool recognises(struct bytes file) {
    enum { VARINT = 0, LENGTH_DELIMITED = 2, LAST_FIELD = 15 };
    unsigned field = file.data[0] >> 3;
    unsigned wire_type = file.data[0] & 7;
    bool is_binary = false;
    for (size_t i = 0; i < min_u64(file.size, 4096); i++)
        is_binary |= file.data[i] < '\t';
    bool is_message = field <= 6 || field == 11;
    return is_binary && field >= 1 && field <= LAST_FIELD &&
           wire_type == (is_message ? LENGTH_DELIMITED : VARINT);
}

static void *allocate(void *context, size_t size) {
    struct importer *importer = context;
    importer->allocated += min_u64(size, MAX_DECODED_BYTES);
    return importer->allocated < MAX_DECODED_BYTES ? arena_alloc(&importer->arena, size, 1) : NULL;
}

static void leave_to_arena(void *context, void *memory) {
    (void)context;
    (void)memory;
}

static bool decode(struct importer *importer, struct error *err) {
    struct bytes file = importer->job->file;
    ProtobufCAllocator allocator = {allocate, leave_to_arena, importer};
    const Pprof__Profile *profile = pprof__profile__unpack(&allocator, file.size, file.data);
    if (importer->allocated >= MAX_DECODED_BYTES)
        return error_set(err, ERR_LIMIT, "this pprof profile needs over 1 GiB of memory to decode");
    if (!profile || profile->n_sample_type == 0 || profile->n_string_table == 0)
        return error_set(err, ERR_FORMAT,
                         "not a recording: it starts as pprof does, but is cut off, damaged or of "
                         "another kind");
    if (profile->n_sample_type > PPROF_MAX_VALUES)
        return error_set(err, ERR_LIMIT, "samples have %zu values; the limit is %d",
                         profile->n_sample_type, PPROF_MAX_VALUES);
    for (size_t i = 0; i < profile->n_sample; i++) {
        if (profile->sample[i]->n_value != profile->n_sample_type)
            return error_set(err, ERR_FORMAT, "pprof sample %zu has %zu values for %zu types", i,
                             profile->sample[i]->n_value, profile->n_sample_type);
    }
    for (uint32_t i = 0; i < profile->n_location; i++)
        memory_require(map_put(&importer->locations, profile->location[i]->id, i + 1));
    for (uint32_t i = 0; i < profile->n_function; i++)
        memory_require(map_put(&importer->functions, profile->function[i]->id, i + 1));
    for (uint32_t i = 0; i < profile->n_mapping; i++)
        memory_require(map_put(&importer->mappings, profile->mapping[i]->id, i + 1));
    importer->profile = profile;
    return true;
}

static bool counts_objects(const struct pprof_measure *measure) {
    return measure->unit == UNIT_BYTES && measure->companion >= 0;
}

static void declare(struct importer *importer, size_t index) {
    static const struct built_annotation UNITS[] = {
        [UNIT_NANOSECONDS] = {BUILT_TIMESPAN, "NANOSECONDS"},
        [UNIT_BYTES] = {BUILT_DATA_AMOUNT, "BYTES"}};
    const struct pprof_measure *measure = &importer->measures[index];
    const struct built_field fields[] = {
        STACKS_EVENT_FIELDS,
        {"weight", BUILT_LONG, .annotations = {{BUILT_WEIGHT}, UNITS[measure->unit]}},
        {"samples", BUILT_DOUBLE},
        {"objects", BUILT_LONG},
    };
    struct built_class type = {STACKS_FIRST_EVENT + index,
                               arena_printf(&importer->arena, "pprof.%s", measure->type),
                               {fields, COUNT_OF(fields) - !counts_objects(measure)},
                               .is_event = true,
                               .annotations = {{BUILT_PROFILE, measure->profile}}};
    builder_declare(&importer->stacks.builder, &type);
    bool is_timer = strcmp(measure->profile, "cpu") == 0 || strcmp(measure->profile, "wall") == 0;
    importer->job->recording->has_bare_counts |= is_timer && measure->unit == UNIT_NONE;
}

/* Go's `main.main` would read as a Java method. */
static bool may_be_java(const char *source_file) {
    const char *extension = strrchr(source_file, '.');
    return !extension || (strcmp(extension, ".go") != 0 && strcmp(extension, ".s") != 0);
}

static void add_location(struct importer *importer, const Pprof__Location *location) {
    const Pprof__Profile *profile = importer->profile;
    uint32_t mapping = map_get(&importer->mappings, location->mapping_id);
    const char *library =
        mapping ? pprof_string(profile, profile->mapping[mapping - 1]->filename) : "";
    const char *slash = strrchr(library, '/');
    library = slash ? slash + 1 : library;
    if (location->n_line == 0) {
        char name[32];
        snprintf(name, sizeof name, "0x%" PRIx64, location->address);
        stack_builder_add_function(&importer->stacks, bytes_of(name), false, library, 0, false);
    }
    for (size_t i = location->n_line; i-- > 0;) {
        uint32_t found = map_get(&importer->functions, location->line[i]->function_id);
        const Pprof__Function *function = found ? profile->function[found - 1] : NULL;
        const char *name = function ? pprof_string(profile, function->name) : "";
        name = *name || !function ? name : pprof_string(profile, function->system_name);
        stack_builder_add_function(&importer->stacks, bytes_of(*name ? name : "[unknown]"),
                                   function &&
                                       may_be_java(pprof_string(profile, function->filename)),
                                   library, location->line[i]->line, i + 1 < location->n_line);
    }
}

static uint64_t thread_of(struct importer *importer, const Pprof__Sample *sample) {
    for (size_t i = 0; i < sample->n_label; i++) {
        const char *key = pprof_string(importer->profile, sample->label[i]->key);
        const char *value = pprof_string(importer->profile, sample->label[i]->str);
        bool names_thread = strcmp(key, "thread") == 0 || pattern_matches("thread*name", key);
        if (names_thread && *value)
            return stack_builder_thread(&importer->stacks, bytes_of(value), 0);
    }
    return 0;
}

static void add_event(struct importer *importer, size_t index, const Pprof__Sample *sample,
                      uint64_t thread, uint64_t stack) {
    const struct pprof_measure *measure = &importer->measures[index];
    struct builder *builder = &importer->stacks.builder;
    int64_t value = sample->value[measure->weight];
    int64_t counted = measure->companion >= 0 ? sample->value[measure->companion] : 1;
    int64_t weight;
    if (value == 0 && (measure->companion < 0 || counted == 0))
        return;
    if (measure->scale >= 0x1p63 || __builtin_mul_overflow(value, (int64_t)measure->scale, &weight))
        weight = INT64_MAX;
    stack_builder_begin_event(&importer->stacks, thread, stack);
    builder_put_varint(&builder->fields, (uint64_t)weight);
    builder_put_double(&builder->fields, measure->per_sample > 0
                                             ? (double)value / measure->per_sample
                                             : (double)counted);
    if (counts_objects(measure))
        builder_put_varint(&builder->fields, (uint64_t)counted);
    builder_add_event(builder, STACKS_FIRST_EVENT + index);
}

static bool add_sample(struct importer *importer, const Pprof__Sample *sample, struct error *err) {
    for (size_t i = min_u64(sample->n_location_id, RESOLVER_MAX_DEPTH + 1); i-- > 0;) {
        uint32_t found = map_get(&importer->locations, sample->location_id[i]);
        if (!found)
            return error_set(err, ERR_FORMAT,
                             "a pprof sample refers to location %" PRIu64 ", which is not there",
                             sample->location_id[i]);
        const Pprof__Location *location = importer->profile->location[found - 1];
        if (location->n_line > importer->frames_left)
            return error_set(err, ERR_LIMIT, "this pprof profile has over %d frames a byte",
                             MAX_FRAMES_PER_BYTE);
        importer->frames_left -= location->n_line;
        add_location(importer, location);
    }
    uint64_t stack = stack_builder_end_stack(&importer->stacks);
    uint64_t thread = thread_of(importer, sample);
    for (size_t i = 0; i < importer->measure_count; i++)
        add_event(importer, i, sample, thread, stack);
    stack_builder_rotate(&importer->stacks);
    return true;
}

static bool convert(const struct converter_job *job, struct error *err) {
    struct importer importer = {job, .frames_left = job->file.size * MAX_FRAMES_PER_BYTE};
    bool ok = decode(&importer, err);
    if (ok) {
        const Pprof__Profile *profile = importer.profile;
        stack_builder_open(&importer.stacks, job->out,
                           profile->time_nanos > 0 ? profile->time_nanos : 0,
                           profile->duration_nanos < MAX_DURATION_NS ? profile->duration_nanos : 0);
        importer.measure_count = pprof_find_measures(profile, importer.measures);
        for (size_t i = 0; i < importer.measure_count; i++)
            declare(&importer, i);
        for (size_t i = 0; ok && i < profile->n_sample; i++)
            ok = add_sample(&importer, profile->sample[i], err);
        stack_builder_close(&importer.stacks);
    }
    map_free(&importer.locations);
    map_free(&importer.functions);
    map_free(&importer.mappings);
    arena_free(&importer.arena);
    return ok;
}

const struct converter converter_pprof = {recognises, convert};
