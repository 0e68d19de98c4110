/* A profile is one resource, measured by stack: CPU time, allocated bytes, time blocked. */
#ifndef IJEN_MODEL_PROFILE_H
#define IJEN_MODEL_PROFILE_H

#include "base/units.h"
#include "model/sample.h"

struct profile {
    const char *name;  /* As --profile takes it. */
    const char *title; /* For people: "CPU time". */
    enum unit unit;    /* Of sample.weight. */
    bool is_sampled;  /* Timer samples: formats with one number give their count, not the weight. */
    bool key_is_leaf; /* Trees and flame graphs show the first key above the stack. */
    bool has_states;  /* Its samples tell all the states of enum thread_state apart. */
    uint8_t leaf_key; /* Or this one of the keys. */
    const char *keys[SAMPLE_MAX_KEYS]; /* What sample.keys hold; NULL past the last. */
    const char *amount;                /* What sample.amount holds, or NULL. */
};

/* The profiles that have a meaning of their own, in the order in which one is chosen for a user
 * who names none. A recording may declare others. Ends with a NULL name. */
extern const struct profile PROFILES[];

/* NULL when there is none. */
const struct profile *profile_named(const char *name);

#endif
