#include "agent/requests/places.h"

#include "agent/requests/handle.h"
#include "base/hash.h"

enum { SPARE_PLACES = 1 << 16, PROBES = 16 };

struct place_home place_homes[PLACES_HOMES];

static struct {
    struct place places[SPARE_PLACES + PROBES];
    atomic_bool is_used;
    _Atomic uint64_t refused;
} spare;

static struct place *home_of(int64_t thread) {
    return &place_homes[(uint64_t)thread % PLACES_HOMES].place;
}

static struct place *spares_of(int64_t thread) {
    return &spare.places[hash_mix(0, (uint64_t)thread) % SPARE_PLACES];
}

static struct place *find(int64_t thread) {
    struct place *home = home_of(thread);
    if (thread == 0 || home->thread == thread)
        return thread ? home : NULL;
    for (size_t i = 0; home->displaced > 0 && i < PROBES; i++) {
        if (spares_of(thread)[i].thread == thread)
            return &spares_of(thread)[i];
    }
    return NULL;
}

static bool take(struct place *place, int64_t thread) {
    int64_t nobody = 0;
    return place->thread == 0 && atomic_compare_exchange_strong(&place->thread, &nobody, thread);
}

static struct place *find_or_take(int64_t thread) {
    struct place *place = find(thread);
    if (place || thread == 0)
        return place;
    if (take(home_of(thread), thread))
        return home_of(thread);
    if (!spare.is_used)
        spare.is_used = true;
    for (size_t i = 0; i < PROBES; i++) {
        if (take(&spares_of(thread)[i], thread)) {
            home_of(thread)->displaced++;
            return &spares_of(thread)[i];
        }
    }
    spare.refused++;
    return NULL;
}

static void put(struct place *place, int64_t thread, uint64_t value, uint64_t covered) {
    if (!place)
        return;
    place->covered = covered;
    place->started_ns = 0;
    atomic_store_explicit(&place->updates, 0, memory_order_relaxed);
    atomic_store_explicit(&place->value, value, memory_order_release);
    if (value != 0)
        return;
    atomic_store_explicit(&place->thread, 0, memory_order_release);
    if (place != home_of(thread))
        home_of(thread)->displaced--;
}

uint64_t places_get(int64_t thread) {
    const struct place *place = find(thread);
    uint64_t value = place ? place->value : 0;
    return value && place->thread == thread ? value : 0;
}

void places_set(int64_t thread, uint64_t value) {
    struct place *place = value ? find_or_take(thread) : find(thread);
    put(place, thread, value, place && value ? place->covered : 0);
}

void places_cover(int64_t thread, uint64_t value) {
    struct place *place = find_or_take(thread);
    uint64_t covered = place ? place->value : 0;
    /* A request that was begun and never left must not come back. */
    put(place, thread, value, covered & (PLACE_FOR_TASK | PLACE_INHERITED) ? covered : 0);
}

void places_uncover(int64_t thread) {
    struct place *place = find(thread);
    put(place, thread, place ? place->covered : 0, 0);
}

/* Only its own thread can give a place up, so it is left there with no request. */
void places_withdraw(int64_t thread, uint64_t request) {
    struct place *place = find(thread);
    uint64_t value = place ? place->value : 0;
    while (value != 0 && value <= HANDLE_MASK && handle_serial(value) == handle_serial(request)) {
        if (atomic_compare_exchange_weak(&place->value, &value, PLACE_INHERITED))
            return;
    }
}

int64_t places_swap_start(int64_t thread, int64_t started_ns) {
    struct place *place = find(thread);
    int64_t before_ns = place ? place->started_ns : 0;
    if (place)
        place->started_ns = started_ns;
    return before_ns;
}

static void update_one(struct place *place,
                       uint64_t (*update)(uint64_t value, _Atomic uint32_t *updates)) {
    uint64_t value = place->value;
    uint64_t updated = value ? update(value, &place->updates) : 0;
    if (updated != value)
        atomic_compare_exchange_strong(&place->value, &value, updated);
}

void places_update(uint64_t (*update)(uint64_t value, _Atomic uint32_t *updates)) {
    bool any_displaced = false;
    for (size_t i = 0; i < PLACES_HOMES; i++) {
        update_one(&place_homes[i].place, update);
        any_displaced |= place_homes[i].place.displaced > 0;
    }
    for (size_t i = 0; any_displaced && i < COUNT_OF(spare.places); i++)
        update_one(&spare.places[i], update);
}

uint64_t places_refused(void) {
    return spare.refused;
}

size_t places_memory_bytes(void) {
    return sizeof place_homes + (spare.is_used ? sizeof spare : 0);
}

void places_clear(void) {
    memset(place_homes, 0, sizeof place_homes);
    if (spare.is_used)
        memset(&spare, 0, sizeof spare);
}
