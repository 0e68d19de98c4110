#include "agent/sources/operations/tally.h"

#include "agent/recorder/emit.h"
#include "agent/recorder/gate.h"
#include "agent/requests/contexts.h"
#include "agent/requests/request.h"
#include "base/hash.h"
#include "os/clock.h"

#include <stdio.h>
#include <stdlib.h>

#define SLOW_NS (10 * NS_PER_MS)
#define OTHER "(other)"

enum {
    SETS = 32,
    WAYS = 16,
    OUTCOME_BYTES = 24,
    PLACES = 1024,
    NOTABLE_PER_SECOND = 100,
    NOTABLE_BURST = 500,
    WITNESSES_PER_STEP = 32, /* After so many in one flush, they come half as often. */
    MAX_SPACING = 1 << 24,
};

struct sum {
    uint64_t key;
    const char *op;
    char target[TALLY_TARGET_BYTES];
    char outcome[OUTCOME_BYTES];
    int64_t count, amount, time_ns;
    int64_t start_ns;   /* Of the first. */
    int64_t witness_at; /* The operation that makes `count` this writes the sum. */
};

struct set {
    pthread_mutex_t lock;
    size_t used;
    struct sum sums[WAYS];
};

struct tally_state {
    _Atomic int64_t common_due_ns, notable_due_ns;
    _Atomic uint32_t spacing, witnesses;
    struct set sets[SETS + 1]; /* The last is for what finds no room in its own. */
    /* The recorder's thread's: where each target was last met. */
    struct place {
        uint64_t key;
        struct kept_stack *stack;
        uint64_t endpoint;
    } places[PLACES];
};

bool tally_check_probes(const struct source_run *run, struct error *err) {
    return !run->plan->gentle ||
           error_set(err, ERR_UNSUPPORTED, "it changes classes, which --gentle forbids");
}

bool tally_start(struct tally *tally, struct error *err) {
    struct tally_state *state = calloc(1, sizeof *state);
    if (!state)
        return error_set(err, ERR_LIMIT, "out of memory");
    for (size_t i = 0; i < COUNT_OF(state->sets); i++)
        pthread_mutex_init(&state->sets[i].lock, NULL);
    state->spacing = 1;
    tally->state = state;
    return true;
}

size_t tally_state_bytes(void) {
    return sizeof(struct tally_state);
}

void tally_release(struct tally *tally) {
    free(atomic_exchange(&tally->state, NULL));
}

void tally_copy_target(char to[TALLY_TARGET_BYTES], const char *target) {
    size_t size = strnlen(target, TALLY_TARGET_BYTES - 1);
    while (size > 0 && ((uint8_t)target[size] & 0xc0) == 0x80)
        size--;
    memcpy(to, target, size);
    to[size] = 0;
}

/* `due_ns` is when the bucket will be full again. A storm only reads it. */
static bool take_token(const struct tally *tally, _Atomic int64_t *due_ns, int64_t per_second,
                       int64_t burst, int64_t now_ns) {
    int64_t period_ns = NS_PER_S / per_second;
    for (int64_t due = *due_ns; due < now_ns + burst * period_ns;) {
        if (emit_backlog() > tally->bearable_backlog)
            return false;
        if (atomic_compare_exchange_weak(due_ns, &due, (due > now_ns ? due : now_ns) + period_ns))
            return true;
    }
    return false;
}

static bool has_room_at(struct tally *tally, int64_t now_ns) {
    return take_token(tally, &tally->state->common_due_ns, tally->per_second, tally->burst, now_ns);
}

bool tally_has_room(struct tally *tally) {
    return has_room_at(tally, clock_now_ns());
}

static uint64_t hash_text(uint64_t seed, const char *text) {
    return text ? hash_bytes(seed, text, strlen(text)) : seed;
}

static uint64_t place_key(const char *op, const char *target) {
    return hash_text(hash_text(0, op), target);
}

/* NULL when the set is full. */
static struct sum *find(struct set *set, uint64_t key, const struct operation *operation,
                        bool *is_new) {
    for (size_t i = 0; i < set->used; i++) {
        if (set->sums[i].key == key)
            return &set->sums[i];
    }
    if (set->used == WAYS)
        return NULL;
    struct sum *sum = &set->sums[set->used++];
    *sum = (struct sum){key, operation->op};
    tally_copy_target(sum->target, operation->target);
    snprintf(sum->outcome, sizeof sum->outcome, "%s", operation->outcome ? operation->outcome : "");
    *is_new = true;
    return sum;
}

static uint64_t sum_key(const struct operation *operation) {
    return hash_text(place_key(operation->op, operation->target), operation->outcome);
}

/* Gives the sum with its set locked. */
static struct sum *lock_sum(struct tally_state *state, const struct operation *operation,
                            struct set **set, bool *is_new) {
    uint64_t key = sum_key(operation);
    *set = &state->sets[key % SETS];
    pthread_mutex_lock(&(*set)->lock);
    struct sum *sum = find(*set, key, operation, is_new);
    if (sum)
        return sum;
    pthread_mutex_unlock(&(*set)->lock);
    *set = &state->sets[SETS];
    pthread_mutex_lock(&(*set)->lock);
    struct operation other = {operation->op, OTHER, operation->outcome};
    sum = find(*set, sum_key(&other), &other, is_new);
    if (!sum) {
        sum = &(*set)->sums[WAYS - 1];
        snprintf(sum->outcome, sizeof sum->outcome, OTHER);
    }
    return sum;
}

static struct emission summary_of(const struct tally *tally, const struct sum *sum,
                                  struct operation_payload *payload) {
    *payload = (struct operation_payload){sum->op,    sum->target, sum->outcome,
                                          sum->count, sum->amount, sum->time_ns};
    return (struct emission){tally->summary, payload, sum->start_ns, .is_exact = true};
}

static bool emit_for(const struct operation *operation, const struct emission *event) {
    struct emission own = *event;
    own.context = operation->context;
    return operation->caller == CALLER_IS_JAVA ? emit_from_java(&own) : emit_from_native(&own);
}

/* The set stays locked meanwhile, so that a dump finds each operation in one place or the other. */
static void witness(struct tally *tally, struct sum *sum, const struct operation *operation) {
    struct tally_state *state = tally->state;
    struct operation_payload payload;
    struct emission event = summary_of(tally, sum, &payload);
    if (++state->witnesses % WITNESSES_PER_STEP == 0 && state->spacing < MAX_SPACING)
        state->spacing *= 2;
    if (emit_backlog() == 0 && emit_for(operation, &event))
        sum->count = sum->amount = sum->time_ns = 0;
    sum->witness_at = 0;
}

static bool add(struct tally *tally, const struct operation *operation, bool may_be_single) {
    struct tally_state *state = tally->state;
    int64_t end_ns = operation->start_ns + operation->duration_ns;
    struct set *set;
    bool is_new = false;
    struct sum *sum = lock_sum(state, operation, &set, &is_new);
    bool is_single =
        may_be_single && (is_new || operation->duration_ns >= SLOW_NS) &&
        take_token(tally, &state->notable_due_ns, NOTABLE_PER_SECOND, NOTABLE_BURST, end_ns);
    if (!is_single) {
        if (sum->witness_at == 0) /* At random, so that no period of the workload's can fool it. */
            sum->witness_at =
                sum->count + 1 + (int64_t)(hash_mix(sum->key, (uint64_t)end_ns) % state->spacing);
        if (sum->count++ == 0)
            sum->start_ns = operation->start_ns;
        sum->amount += operation->amount;
        sum->time_ns += operation->duration_ns;
        if (sum->count >= sum->witness_at && operation->caller != CALLER_IS_STRANGER)
            witness(tally, sum, operation);
    }
    pthread_mutex_unlock(&set->lock);
    return is_single;
}

bool tally_offer(struct tally *tally, const struct operation *operation) {
    return has_room_at(tally, operation->start_ns + operation->duration_ns) ||
           add(tally, operation, true);
}

void tally_sum(struct tally *tally, const struct operation *operation) {
    add(tally, operation, false);
}

void tally_emit(struct tally *tally, const struct operation *operation,
                const struct emission *event) {
    if (!emit_for(operation, event))
        tally_sum(tally, operation);
}

void tally_record(struct tally *tally, const struct operation *operation) {
    struct gate_door *door = gate_enter();
    if (!door)
        return;
    if (tally->state && tally_offer(tally, operation)) {
        char target[TALLY_TARGET_BYTES];
        tally_copy_target(target, operation->target);
        struct operation_payload payload = {operation->op,      target,
                                            operation->outcome, 1,
                                            operation->amount,  operation->duration_ns};
        tally_emit(tally, operation,
                   &(struct emission){tally->single, &payload, operation->start_ns,
                                      operation->duration_ns, .is_exact = true});
    }
    gate_leave(door);
}

/* A sum is of many requests, and must not be told in the story of one. */
static uint64_t endpoint_of(uint64_t context) {
    return handle_endpoint(contexts_settle(context, true));
}

void tally_remember(struct tally *tally, const struct emission *event, struct kept_stack *stack) {
    const struct operation_payload *payload = event->payload;
    bool has_op = tally->summary->fields.items[0].offset == offsetof(struct operation_payload, op);
    uint64_t key = place_key(has_op ? payload->op : NULL, payload->target);
    struct place *place = &tally->state->places[key % PLACES];
    kept_stack_retain(stack);
    kept_stack_release(place->stack);
    *place = (struct place){key, stack, endpoint_of(event->context)};
}

bool tally_take(struct tally *tally, struct sink *sink, const struct sample *sample) {
    struct emission event = sample->event;
    if (event.type != tally->single && event.type != tally->summary)
        return false;
    if (event.type == tally->summary)
        event.context = endpoint_of(event.context);
    struct kept_stack *stack = sink_keep_stack(sink, sample);
    tally_remember(tally, &event, stack);
    sink_write(sink, &event, stack);
    kept_stack_release(stack);
    return true;
}

static void write_rest(struct tally *tally, struct sink *sink, const struct sum *sum) {
    uint64_t key = place_key(sum->op, sum->target);
    const struct place *place = &tally->state->places[key % PLACES];
    struct operation_payload payload;
    struct emission event = summary_of(tally, sum, &payload);
    event.context = place->key == key ? place->endpoint : 0;
    sink_write(sink, &event, place->key == key ? place->stack : NULL);
}

void tally_flush(struct tally *tally, struct sink *sink) {
    struct tally_state *state = tally->state;
    for (struct set *set = state->sets; set < state->sets + COUNT_OF(state->sets); set++) {
        struct sum sums[WAYS]; /* The sink may write to the disk, which no thread is to wait for. */
        pthread_mutex_lock(&set->lock);
        size_t count = set->used;
        memcpy(sums, set->sums, count * sizeof *sums);
        set->used = 0;
        pthread_mutex_unlock(&set->lock);
        for (size_t i = 0; i < count; i++) {
            if (sums[i].count > 0)
                write_rest(tally, sink, &sums[i]);
        }
    }
    if (atomic_exchange(&state->witnesses, 0) < 2 * WITNESSES_PER_STEP)
        state->spacing = (uint32_t)max_u64(state->spacing / 4, 1);
}
