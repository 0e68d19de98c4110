#include "agent/sources/nativemem/owners.h"

#include "agent/sources/nativemem/blocks.h"
#include "agent/sources/nativemem/picker.h"
#include "base/map.h"
#include "os/clock.h"
#include "schema/events/nativemem.h"

#include <stdlib.h>

enum {
    MAX_BLOCKS = BLOCKS_FOR_MALLOC * 3 / 8,
    MAX_MAPPINGS = BLOCKS_FOR_MMAP / 2,
    MAX_OWNERS = 16384,
    MAX_OWNERS_BY_THREAD = MAX_OWNERS / 2,
    MAX_ROWS = 2048,
    ROW_BYTES = 64, /* Twice or so what it takes: the lists get a part of the source's share. */
    YOUNG_FLUSHES = 2,
    CHURN_FREES = 32,
};

/* The blocks of one stack and thread. */
struct owner {
    uint64_t key; /* 0 when it is unused. */
    struct kept_stack *stack;
    struct thread_record *thread;
    uint32_t blocks;
    uint32_t frees;
    double bytes; /* Only while thinning or listing. */
};

struct block {
    int64_t ticket;
    uint32_t owner;
    uint32_t flush;
    float size;
    double weight;
};

static struct ledger {
    const struct source_run *run;
    uint32_t flushes;
    uint64_t draws;
    int64_t list_due_ns;
    uint64_t unfollowed_bytes;
    struct map by_key; /* To an owner's index, plus 1. */
    uint32_t next_owner;
    size_t count;
    _Atomic size_t most_blocks;
    struct owner owners[MAX_OWNERS]; /* The first is for all that finds no room. */
    struct block blocks[BLOCKS_FOR_MALLOC];
} * ledger;

/* Takes over the reference to the stack. */
static uint32_t owner_for(struct kept_stack *stack, struct thread_record *thread) {
    uint64_t key = hash_mix((uintptr_t)stack, thread ? (uint64_t)thread->tid : 0) | 1;
    uint32_t found = map_get(&ledger->by_key, key);
    if (!found && thread && ledger->by_key.count >= MAX_OWNERS_BY_THREAD) {
        thread = NULL;
        key = hash_mix((uintptr_t)stack, 0) | 1;
        found = map_get(&ledger->by_key, key);
    }
    while (ledger->next_owner < MAX_OWNERS && ledger->owners[ledger->next_owner].key)
        ledger->next_owner++;
    if (found || ledger->next_owner == MAX_OWNERS ||
        !map_put(&ledger->by_key, key, ledger->next_owner + 1)) {
        kept_stack_release(stack);
        return found ? found - 1 : 0;
    }
    ledger->owners[ledger->next_owner] = (struct owner){key, stack, thread};
    return ledger->next_owner;
}

bool owners_on_sample(struct sink *sink, const struct sample *sample) {
    if (sample->event.type != &NATIVE_SAMPLE)
        return false;
    const struct native_sample *taken = sample->event.payload;
    int64_t ticket = taken->ticket;
    if (!sink_wants_event(sink, &sample->event)) {
        blocks_release(ticket);
        return true;
    }
    struct kept_stack *stack = sink_keep_stack(sink, sample);
    struct emission event = sample->event;
    event.type = &NATIVE_ALLOCATION;
    event.payload = &(struct nativemem_payload){taken->weight, 1};
    event.merges = true;
    sink_write(sink, &event, stack);
    if (ticket == BLOCKS_NO_TICKET || ledger->count == COUNT_OF(ledger->blocks)) {
        blocks_release(ticket);
        ledger->unfollowed_bytes += (uint64_t)taken->weight;
        kept_stack_release(stack);
        return true;
    }
    uint32_t owner = owner_for(stack, event.virtual_thread.id ? NULL : event.thread);
    ledger->owners[owner].blocks++;
    ledger->blocks[ledger->count++] =
        (struct block){ticket, owner, ledger->flushes, (float)taken->size, (double)taken->weight};
    ledger->most_blocks = max_u64(ledger->most_blocks, ledger->count);
    return true;
}

/* Another takes its place. */
static void drop(struct block *block) {
    ledger->owners[block->owner].blocks--;
    blocks_release(block->ticket);
    *block = ledger->blocks[--ledger->count];
}

/* Returns how many mappings are left. */
static size_t drop_freed(void) {
    size_t mappings = 0;
    for (size_t i = ledger->count; i-- > 0;) {
        struct block *block = &ledger->blocks[i];
        struct owner *owner = &ledger->owners[block->owner];
        if (blocks_share_left(block->ticket) > 0) {
            mappings += blocks_is_mapping(block->ticket);
        } else {
            owner->frees += owner->frees < UINT32_MAX;
            drop(block);
        }
    }
    return mappings;
}

static void sum_by_owner(double (*weigh)(const struct block *block)) {
    for (size_t i = 0; i < MAX_OWNERS; i++) {
        if (ledger->owners[i].key)
            ledger->owners[i].bytes = 0;
    }
    for (size_t i = 0; i < ledger->count; i++)
        ledger->owners[ledger->blocks[i].owner].bytes += weigh(&ledger->blocks[i]);
}

/* Gives a weight of 0 or `least` for one that is less, so that it is right on average. */
static double at_least(double weight, double least, uint64_t random) {
    if (weight >= least)
        return weight;
    return (double)(hash_mix(0, hash_mix(random, 0)) >> 11) * 0x1p-53 * least < weight ? least : 0;
}

static double weight_of(const struct block *block) {
    return block->weight;
}

/* Leaves no owner more than about `most` blocks, for the largest such number that is enough. */
static void thin(bool mappings, size_t count, size_t wanted) {
    sum_by_owner(weight_of);
    for (uint32_t most = (uint32_t)wanted / 2; count > wanted && most > 0; most /= 2) {
        for (size_t i = ledger->count; i-- > 0;) {
            struct block *block = &ledger->blocks[i];
            if (blocks_is_mapping(block->ticket) != mappings)
                continue;
            block->weight =
                at_least(block->weight, ledger->owners[block->owner].bytes / most, ++ledger->draws);
            if (block->weight == 0) {
                drop(block);
                count--;
            }
        }
    }
}

/* A stack that frees nearly all that it takes has a long interval. A block of its that has not been
 * freed just yet must not stand for all those that have. */
static double unfreed_weight_of(const struct block *block) {
    const struct owner *owner = &ledger->owners[block->owner];
    bool is_in_use = ledger->flushes - block->flush < YOUNG_FLUSHES &&
                     owner->frees / CHURN_FREES >= owner->blocks;
    return (is_in_use ? block->size : block->weight) * blocks_share_left(block->ticket);
}

static void write_list(struct sink *sink, int64_t now_ns) {
    sum_by_owner(unfreed_weight_of);
    double total = 0;
    for (size_t i = 0; i < MAX_OWNERS; i++)
        total += ledger->owners[i].key ? ledger->owners[i].bytes : 0;
    struct nativemem_payload payload = {0};
    struct emission event = {&NATIVE_UNFREED, &payload, now_ns, .is_exact = true};
    double least = ledger->by_key.count > MAX_ROWS / 2 ? total / MAX_ROWS : 0;
    int64_t rows = 0;
    for (size_t i = 0; i < MAX_OWNERS; i++) {
        const struct owner *owner = &ledger->owners[i];
        /* The same draw each time, so that the lists share their stacks. */
        payload.bytes = owner->key ? (int64_t)at_least(owner->bytes, least, owner->key) : 0;
        payload.samples = owner->blocks;
        event.thread = owner->thread;
        if (payload.bytes > 0)
            sink_write(sink, &event, owner->stack);
        rows += payload.bytes > 0;
    }
    event.thread = NULL;
    payload.samples = 0;
    if (rows == 0)
        sink_write(sink, &event, NULL);
    int64_t share = plan_bytes_per_second(ledger->run->plan, SOURCE_ID_NATIVEMEM);
    ledger->list_due_ns =
        now_ns + (int64_t)max_u64((uint64_t)(rows * ROW_BYTES / share), 2) * NS_PER_S;
}

static void tidy_owners(void) {
    map_clear(&ledger->by_key);
    ledger->next_owner = 1;
    for (uint32_t i = 1; i < MAX_OWNERS; i++) {
        struct owner *owner = &ledger->owners[i];
        if (owner->key && owner->blocks == 0) {
            /* One that was busy is kept while its count of frees fades. */
            owner->frees /= 2;
            if (owner->frees < CHURN_FREES) {
                kept_stack_release(owner->stack);
                *owner = (struct owner){0};
            }
        }
        if (owner->thread && owner->thread->has_ended)
            owner->thread = NULL;
        /* The map had room for it before. */
        if (owner->key && !map_put(&ledger->by_key, owner->key, i + 1))
            return;
    }
}

void owners_on_flush(struct sink *sink, enum flush_kind kind) {
    size_t mappings = drop_freed();
    if (ledger->count - mappings > MAX_BLOCKS)
        thin(false, ledger->count - mappings, MAX_BLOCKS * 3 / 4);
    if (mappings > MAX_MAPPINGS)
        thin(true, mappings, MAX_MAPPINGS * 3 / 4);
    int64_t now_ns = clock_now_ns();
    if (kind != FLUSH_REGULAR || now_ns >= ledger->list_due_ns)
        write_list(sink, now_ns);
    tidy_owners();
    ledger->flushes++;
    quality_set_total(ledger->run->quality, "nativemem_unfollowed_bytes",
                      (int64_t)ledger->unfollowed_bytes);
}

bool owners_create(const struct source_run *run, struct error *err) {
    ledger = calloc(1, sizeof *ledger);
    if (!ledger)
        return error_errno(err, "no memory for following native allocations");
    ledger->run = run;
    ledger->owners[0].key = 2; /* Every other key is odd. */
    return true;
}

void owners_destroy(void) {
    if (ledger)
        map_free(&ledger->by_key);
    free(ledger);
    ledger = NULL;
}

size_t owners_memory_bytes(void) {
    return offsetof(struct ledger, blocks) + ledger->most_blocks * sizeof(struct block);
}
