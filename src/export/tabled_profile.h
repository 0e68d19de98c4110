/* One profile in the form that pprof and OTLP share: merged samples that point into tables of
 * locations, functions, libraries and strings. Memory follows the number of distinct stacks.
 *
 * Strings are numbered from 0, which is ""; all else from 1, with 0 for none. */
#ifndef IJEN_EXPORT_TABLED_PROFILE_H
#define IJEN_EXPORT_TABLED_PROFILE_H

#include "model/stacks.h"
#include "query/samples.h"

enum { TABLED_MAX_VALUES = 2 };

struct tabled_type {
    uint32_t name, unit; /* Strings. */
};

struct tabled_function {
    uint32_t name, file; /* Strings. */
    uint32_t library;
    enum method_origin origin;
};

struct tabled_location {
    uint32_t function;
    uint32_t line;
    bool is_kernel;
};

struct tabled_identity {
    uint32_t stack;
    uint32_t thread;                /* In the model. 0 without -t. */
    uint32_t keys[SAMPLE_MAX_KEYS]; /* In the model's names. */
};

struct tabled_sample {
    struct tabled_identity identity;
    double weight, count, amount;
    int64_t values[TABLED_MAX_VALUES]; /* By type. */
};

struct tabled_profile {
    struct sample_totals totals;
    /* A count, if the profile has one worth giving, and then the weight. */
    struct tabled_type types[TABLED_MAX_VALUES];
    size_t type_count;
    int64_t period_ns; /* The mean weight of a timer's samples; else 0. */
    ARRAY(struct tabled_sample) samples;
    ARRAY(struct tabled_location) locations;
    ARRAY(struct tabled_function) functions;
    struct names libraries;

    /* Private. */
    struct query *query;
    struct names strings;
    struct stack_table stacks;
    struct map sample_by_hash, location_by_frame, function_by_method;
    ARRAY(struct frame) frames;
    ARRAY(uint32_t) node_locations;
    struct arena arena;
};

/* Reads the selected profile, with line numbers. Either way the caller frees it. */
MUST_CHECK bool tabled_profile_read(struct tabled_profile *profile, struct query *query,
                                    struct error *err);
void tabled_profile_free(struct tabled_profile *profile);

/* Adds the string if it is new. */
uint32_t tabled_string(struct tabled_profile *profile, const char *text);

/* All strings so far, in the profile's memory. */
char **tabled_string_table(struct tabled_profile *profile, size_t *count);

/* A stack's innermost location; moves *stack on to its caller, which is 0 past the root. */
static inline uint32_t tabled_pop(const struct tabled_profile *profile, uint32_t *stack) {
    uint32_t location = profile->node_locations.items[*stack];
    *stack = profile->stacks.nodes.items[*stack].parent;
    return location;
}

#endif
