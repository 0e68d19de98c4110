#include "agent/recorder/lanes.h"

#include "os/clock.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LANE_COUNT = 12, LANE_BYTES = 256 << 10, HARMLESS_BACKLOG = 3 };

struct lane {
    _Atomic uint32_t claims; /* Odd while it is held. */
    _Atomic uint32_t head;   /* Both count bytes and wrap freely. */
    _Atomic uint32_t tail;
    uint32_t next_head; /* Where the sample being written starts. */
    _Atomic int64_t spent_ns;
    struct lanes *owner;
    struct sites *sites;
    _Alignas(64) struct walk_scratch scratch;
    _Alignas(64) uint8_t ring[LANE_BYTES];
};

struct lanes {
    struct sites *_Atomic sites;
    uint32_t max_ids;
    uint32_t max_sample_bytes;
    struct lanes_bell *bell;
    _Atomic uint64_t lost;
    struct lane lanes[LANE_COUNT];
};

static uint32_t sample_bytes(uint32_t ids, size_t payload_bytes) {
    size_t stack_end = (offsetof(struct sample, ids) + ids * sizeof(uint32_t) + 7) & ~7U;
    return (uint32_t)(stack_end + payload_bytes + 7) & ~7U;
}

struct lanes *lanes_create(uint32_t max_ids, struct lanes_bell *bell, struct error *err) {
    if (sample_bytes(max_ids, SAMPLE_PAYLOAD_BYTES) > LANE_BYTES / 3) {
        error_set(err, ERR_LIMIT, "a stack depth of %u is too much", max_ids);
        return NULL;
    }
    struct lanes *lanes =
        mmap(NULL, sizeof *lanes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (lanes == MAP_FAILED) {
        error_errno(err, "no memory for the recorder's buffers");
        return NULL;
    }
    /* The first lane takes nearly every sample, and a page fault costs more than a walk. */
    memset(&lanes->lanes[0], 0, sizeof lanes->lanes[0]);
    lanes->bell = bell;
    lanes->max_ids = max_ids;
    lanes->max_sample_bytes = sample_bytes(max_ids, SAMPLE_PAYLOAD_BYTES);
    for (size_t i = 0; i < LANE_COUNT; i++)
        lanes->lanes[i].owner = lanes;
    return lanes;
}

void lanes_destroy(struct lanes *lanes) {
    if (lanes)
        munmap(lanes, sizeof *lanes);
}

/* Finds where the next sample can go in one piece. */
static bool find_room(struct lane *lane) {
    uint32_t needed = lane->owner->max_sample_bytes;
    uint32_t head = atomic_load_explicit(&lane->head, memory_order_relaxed);
    uint32_t to_end = LANE_BYTES - head % LANE_BYTES;
    lane->next_head = to_end < needed ? head + to_end : head;
    return lane->next_head + needed - atomic_load_explicit(&lane->tail, memory_order_acquire) <=
           LANE_BYTES;
}

void lanes_prefetch(const struct lanes *lanes) {
    const struct lane *first = &lanes->lanes[0];
    uintptr_t head = (uintptr_t)first->ring + first->head % LANE_BYTES;
    prefetch_range(head, head + 256);
    prefetch_range((uintptr_t)lanes->sites, (uintptr_t)lanes->sites + sizeof(struct sites));
    prefetch_range((uintptr_t)&first->scratch, (uintptr_t)&first->scratch + 256);
}

struct lane *lanes_claim(struct lanes *lanes) {
    for (size_t i = 0; i < LANE_COUNT; i++) {
        struct lane *lane = &lanes->lanes[i];
        uint32_t claims = atomic_load_explicit(&lane->claims, memory_order_relaxed);
        if (claims % 2 != 0 || !atomic_compare_exchange_strong(&lane->claims, &claims, claims + 1))
            continue;
        if (find_room(lane)) {
            lane->sites = lanes->sites;
            return lane;
        }
        atomic_store_explicit(&lane->claims, claims + 2, memory_order_release);
    }
    return NULL;
}

void lane_release(struct lane *lane, int64_t spent_ns) {
    bool urgent = lane->head - lane->tail > LANE_BYTES / 2 || sites_are_crowded(lane->sites);
    atomic_store_explicit(&lane->spent_ns, lane->spent_ns + spent_ns, memory_order_relaxed);
    atomic_store_explicit(&lane->claims, lane->claims + 1, memory_order_release);
    if (urgent)
        lanes_bell_ring(lane->owner->bell);
}

static struct sample *sample_at(struct lane *lane, uint32_t position) {
    return (struct sample *)(void *)(lane->ring + position % LANE_BYTES);
}

struct sample *lane_begin(struct lane *lane, struct stack *stack) {
    if (!find_room(lane))
        return NULL;
    struct sample *sample = sample_at(lane, lane->next_head);
    *stack = (struct stack){
        .sites = lane->sites,
        .scratch = &lane->scratch,
        .ids = sample->ids,
        .capacity = lane->owner->max_ids,
        .end = WALK_WHOLE,
    };
    return sample;
}

void lane_commit(struct lane *lane, struct sample *sample, const struct stack *stack,
                 size_t payload_bytes) {
    sample->size = sample_bytes(stack->count, payload_bytes);
    sample->id_count = stack->count;
    sample->sites = stack->sites;
    sample->end = (uint8_t)stack->end;
    sample->event.coarse |= stack->coarse;
    sample->has_gap = stack->has_gap;
    uint32_t head = atomic_load_explicit(&lane->head, memory_order_relaxed);
    if (head != lane->next_head)
        sample_at(lane, head)->size = 0;
    atomic_store_explicit(&lane->head, lane->next_head + sample->size, memory_order_release);
}

void lanes_count_lost(struct lanes *lanes, uint64_t samples) {
    lanes->lost += samples;
    lanes_bell_ring(lanes->bell);
}

unsigned lanes_backlog(const struct lanes *lanes) {
    unsigned count = 0;
    /* One that is held by a preempted thread stays empty while those after it fill. */
    for (size_t i = 0; i < LANE_COUNT && lanes->lanes[i].claims; i++) {
        uint32_t tail = lanes->lanes[i].tail; /* First, so that it cannot pass the head. */
        count += lanes->lanes[i].head - tail > LANE_BYTES / 2;
    }
    return count > HARMLESS_BACKLOG ? count - HARMLESS_BACKLOG : 0;
}

void lanes_drain(struct lanes *lanes, void (*consume)(void *context, const struct sample *sample),
                 void *context) {
    for (size_t i = 0; i < LANE_COUNT; i++) {
        struct lane *lane = &lanes->lanes[i];
        uint32_t head = atomic_load_explicit(&lane->head, memory_order_acquire);
        for (uint32_t tail = lane->tail; tail != head;) {
            const struct sample *sample = sample_at(lane, tail);
            if (sample->size)
                consume(context, sample);
            tail += sample->size ? sample->size : LANE_BYTES - tail % LANE_BYTES;
            atomic_store_explicit(&lane->tail, tail, memory_order_release);
        }
    }
}

void lanes_bell_wait(struct lanes_bell *bell, int64_t timeout_ns) {
    struct timespec timeout = clock_timespec(timeout_ns);
    if (timeout_ns > 0)
        syscall(SYS_futex, &bell->rung, FUTEX_WAIT_PRIVATE, 0, &timeout, NULL, 0);
    bell->rung = 0;
}

void lanes_bell_ring(struct lanes_bell *bell) {
    if (!bell->rung && !atomic_exchange(&bell->rung, 1))
        syscall(SYS_futex, &bell->rung, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void lanes_set_sites(struct lanes *lanes, struct sites *sites) {
    lanes->sites = sites;
    for (size_t i = 0; i < LANE_COUNT; i++) {
        uint32_t claims = lanes->lanes[i].claims;
        while (claims % 2 != 0 && lanes->lanes[i].claims == claims)
            clock_sleep_ns(100 * NS_PER_US);
    }
}

struct lanes_totals lanes_totals(const struct lanes *lanes) {
    struct lanes_totals totals = {.lost = lanes->lost};
    for (size_t i = 0; i < LANE_COUNT; i++) {
        totals.spent_ns += lanes->lanes[i].spent_ns;
        totals.memory_bytes += i == 0 || lanes->lanes[i].claims ? sizeof(struct lane) : 0;
    }
    return totals;
}
