#include "agent/sources/trace/hot.h"

#include "base/map.h"
#include "os/clock.h"
#include "schema/events/cpu.h"
#include "schema/owner.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define PATIENCE_NS (3 * NS_PER_S)

enum { ENOUGH_SAMPLES = 80, FEWEST_SAMPLES = 5, MAX_CANDIDATES = 4096, MAX_CHOSEN = 64 };

struct candidate {
    uint64_t owner_key, key;
    enum code_owner owner;
    uint32_t samples;
    uint32_t last_sample; /* So that a recursion counts once. */
};

static struct {
    pthread_mutex_t lock;
    int64_t start_ns;
    uint32_t samples;
    uint32_t samples_of[CODE_OF_APPLICATION + 1]; /* Those that pass through such code. */
    struct map by_key;
    size_t count;
    struct candidate *candidates;
    _Atomic size_t chosen; /* The first so many. */
} hot = {PTHREAD_MUTEX_INITIALIZER};

void hot_begin(void) {
    hot.start_ns = clock_now_ns();
    hot.candidates = calloc(MAX_CANDIDATES, sizeof *hot.candidates);
}

void hot_end(void) {
    free(hot.candidates);
    map_free(&hot.by_key);
    hot.candidates = NULL;
    hot.chosen = 0;
    hot.samples = hot.count = 0;
    memset(hot.samples_of, 0, sizeof hot.samples_of);
}

static uint64_t key_of(uint64_t seed, struct bytes name) {
    return hash_bytes(seed, name.data, name.size);
}

static enum code_owner owner_of(struct bytes class_name) {
    char dotted[256];
    snprintf(dotted, sizeof dotted, "%.*s", (int)class_name.size, (const char *)class_name.data);
    for (char *slash = dotted; (slash = strchr(slash, '/'));)
        *slash = '.';
    return code_owner_of(dotted);
}

/* Returns whose it is. */
static enum code_owner add_frame(const struct function *function) {
    struct bytes owner = function_text(function, TEXT_OWNER);
    uint64_t key = key_of(key_of(0, owner), function_text(function, TEXT_NAME));
    uint32_t number = map_get(&hot.by_key, key);
    if (number == 0) {
        struct candidate fresh = {key_of(0, owner), key, owner_of(owner)};
        if (fresh.owner == CODE_OF_JDK || hot.count == MAX_CANDIDATES ||
            !map_put(&hot.by_key, key, (uint32_t)hot.count + 1))
            return CODE_OF_JDK;
        hot.candidates[hot.count] = fresh;
        number = (uint32_t)++hot.count;
    }
    struct candidate *candidate = &hot.candidates[number - 1];
    candidate->samples += candidate->last_sample != hot.samples;
    candidate->last_sample = hot.samples;
    return candidate->owner;
}

void hot_add_sample(const struct sample *sample) {
    if (!hot.candidates || hot.chosen > 0 || sample->event.type != &CPU_TIME_SAMPLE)
        return;
    pthread_mutex_lock(&hot.lock);
    hot.samples++;
    bool passes[COUNT_OF(hot.samples_of)] = {0};
    for (uint32_t i = 0; i < sample->id_count && hot.chosen == 0; i++) {
        const struct site *site = sites_site(sample->sites, sample->ids[i]);
        for (size_t frame = 0; frame < site->count; frame++) {
            const struct function *function =
                sites_function(sample->sites, site->frames[frame].function);
            if (function->kind == FUNCTION_JAVA)
                passes[add_frame(function)] = true;
        }
    }
    for (size_t owner = 0; owner < COUNT_OF(passes); owner++)
        hot.samples_of[owner] += passes[owner];
    pthread_mutex_unlock(&hot.lock);
}

static int hottest_first(const void *a, const void *b) {
    uint32_t first = ((const struct candidate *)a)->samples;
    uint32_t second = ((const struct candidate *)b)->samples;
    return (first < second) - (first > second);
}

size_t hot_choose(void) {
    if (!hot.candidates || hot.chosen > 0)
        return 0;
    pthread_mutex_lock(&hot.lock);
    bool is_patient = clock_now_ns() - hot.start_ns < PATIENCE_NS;
    /* A program that is itself a well-known one, such as javac, has no other code. */
    enum code_owner wanted = hot.samples_of[CODE_OF_APPLICATION] < FEWEST_SAMPLES && !is_patient
                                 ? CODE_OF_LIBRARY
                                 : CODE_OF_APPLICATION;
    size_t kept = 0;
    if (hot.samples_of[wanted] >= (is_patient ? ENOUGH_SAMPLES : FEWEST_SAMPLES)) {
        for (size_t i = 0; i < hot.count; i++) {
            if (hot.candidates[i].owner == wanted)
                hot.candidates[kept++] = hot.candidates[i];
        }
        qsort(hot.candidates, kept, sizeof *hot.candidates, hottest_first);
        hot.chosen = min_u64(kept, MAX_CHOSEN);
    }
    pthread_mutex_unlock(&hot.lock);
    return hot.chosen;
}

bool hot_has_class(struct bytes owner) {
    uint64_t key = key_of(0, owner);
    for (size_t i = 0; i < hot.chosen; i++) {
        if (hot.candidates[i].owner_key == key)
            return true;
    }
    return false;
}

bool hot_has_method(struct bytes owner, struct bytes name) {
    uint64_t key = key_of(key_of(0, owner), name);
    for (size_t i = 0; i < hot.chosen; i++) {
        if (hot.candidates[i].key == key)
            return true;
    }
    return false;
}
