#include "agent/sources/sql/calls.h"

#include "agent/recorder/gate.h"
#include "agent/requests/request.h"
#include "agent/sources/sql/texts.h"
#include "agent/vm/threads.h"

#include <pthread.h>
#include <stdlib.h>

#define MAX_NOTE_AGE_NS (4 * NS_PER_S)

enum {
    STRIPES = 8,
    /* From so many sums in all the stripes, a new one gives that up. */
    WITHOUT_REQUEST = 10000,
    WITHOUT_STACK = 16000,
    WITHOUT_TEXT = 24000,
    FIRST_NOTE_SUMS = 4,
    MAX_NOTE_SUMS = 64,
    MAX_GROWN_NOTES_BYTES = 2 << 20,
};

struct note {
    uint32_t count, capacity;
    struct sql_sum sums[];
};

static struct {
    struct stripe {
        _Alignas(64) pthread_mutex_t lock;
        struct sql_table table;
        struct note *_Atomic spare; /* Of the first size. It saves most requests a malloc. */
    } stripes[STRIPES];
    _Atomic size_t count;
    _Atomic size_t grown_bytes;
    _Atomic size_t harvested_bytes;
    _Atomic int64_t lost;
} tally;

static bool add_below(struct sql_table *table, const struct sql_sum *sum, size_t limit) {
    size_t before = table->count;
    bool added = sql_table_add(table, sum, tally.count < limit);
    if (table->count > before)
        tally.count++;
    return added;
}

static void add(struct sql_table *table, struct sql_sum sum) {
    if (add_below(table, &sum, WITHOUT_REQUEST))
        return;
    sum.key.thread = NULL;
    if (handle_endpoint(sum.key.context))
        sum.key.context = handle_endpoint(sum.key.context);
    if (add_below(table, &sum, WITHOUT_STACK))
        return;
    sum.key.caller = 0;
    if (add_below(table, &sum, WITHOUT_TEXT))
        return;
    sum.key.text = TEXT_OTHER;
    if (!add_below(table, &sum, SIZE_MAX))
        tally.lost += sum.sums.calls;
}

static struct stripe *own_stripe(void) {
    return &tally.stripes[gate_door_index() % STRIPES];
}

static void add_all(const struct sql_sum *sums, size_t count) {
    struct stripe *stripe = own_stripe();
    pthread_mutex_lock(&stripe->lock);
    for (size_t i = 0; i < count; i++)
        add(&stripe->table, sums[i]);
    pthread_mutex_unlock(&stripe->lock);
}

static size_t growth_of(uint32_t capacity) {
    return capacity > FIRST_NOTE_SUMS ? capacity * sizeof(struct sql_sum) : 0;
}

static void settle(void *held, uint64_t context) {
    struct note *note = held;
    /* Any other thread may have ended long ago, and its record with it. */
    const struct thread_record *thread = handle_serial(context) ? threads_current() : NULL;
    for (struct sql_sum *sum = note->sums; sum < note->sums + note->count; sum++) {
        sum->key.context = context;
        sum->key.thread = sum->key.thread == thread ? sum->key.thread : NULL;
        sum->sums.most_in_request = sum->sums.calls;
    }
    add_all(note->sums, note->count);
    if (growth_of(note->capacity))
        tally.grown_bytes -= growth_of(note->capacity);
    else
        note = atomic_exchange(&own_stripe()->spare, note);
    if (note)
        free(note);
}

/* NULL leaves the note, which may be NULL too, as it was. */
static struct note *grow(struct note *note) {
    uint32_t count = note ? note->count : 0;
    uint32_t capacity = note ? 4 * count : FIRST_NOTE_SUMS;
    if (note && (capacity > MAX_NOTE_SUMS || tally.grown_bytes > MAX_GROWN_NOTES_BYTES))
        return NULL;
    struct note *grown = note ? NULL : atomic_exchange(&own_stripe()->spare, NULL);
    grown = grown ? grown : realloc(note, sizeof *note + capacity * sizeof *note->sums);
    if (!grown)
        return NULL;
    if (count > 0)
        tally.grown_bytes += growth_of(capacity) - growth_of(count);
    grown->count = count;
    grown->capacity = capacity;
    return grown;
}

static bool update(void **held, void *argument) {
    const struct sql_sum *call = argument;
    struct note *note = *held;
    if (note && call->first_ns - note->sums[0].first_ns > MAX_NOTE_AGE_NS)
        return false;
    for (size_t i = note ? note->count : 0; i-- > 0;) {
        const struct sql_key *key = &note->sums[i].key;
        if (key->caller == call->key.caller && key->text == call->key.text &&
            key->is_connection == call->key.is_connection) {
            sql_sum_join(&note->sums[i], call);
            return true;
        }
    }
    if ((!note || note->count == note->capacity) && !(note = grow(note)))
        return false;
    note->sums[note->count++] = *call;
    *held = note;
    return true;
}

void calls_add(struct sql_sum *call) {
    uint64_t request = call->key.context;
    enum request_sum time = call->key.is_connection ? SUM_CONNECTION_NS : SUM_SQL_NS;
    if (request &&
        request_add_noted(request, time, call->sums.time_ns, call->sums.calls, update, call))
        return;
    call->key.context = request_endpoint(request);
    add_all(call, 1);
}

void calls_harvest(bool (*take)(void *context, const struct sql_sum *sum), void *context) {
    size_t bytes = 0;
    for (struct stripe *stripe = tally.stripes; stripe < tally.stripes + STRIPES; stripe++) {
        pthread_mutex_lock(&stripe->lock);
        struct sql_table table = stripe->table;
        stripe->table = (struct sql_table){0};
        tally.count -= table.count;
        pthread_mutex_unlock(&stripe->lock);
        for (size_t i = 0; i < table.count; i++) {
            if (take(context, &table.items[i]))
                continue;
            sql_sum_forget_ended_thread(&table.items[i]);
            pthread_mutex_lock(&stripe->lock);
            add(&stripe->table, table.items[i]);
            pthread_mutex_unlock(&stripe->lock);
        }
        bytes += sql_table_bytes(&table);
        sql_table_free(&table);
    }
    tally.harvested_bytes = bytes;
}

int64_t calls_lost(void) {
    return tally.lost;
}

size_t calls_bytes(void) {
    return tally.harvested_bytes + tally.grown_bytes;
}

void calls_open(void) {
    for (size_t i = 0; i < STRIPES; i++)
        pthread_mutex_init(&tally.stripes[i].lock, NULL);
    tally.count = tally.grown_bytes = tally.harvested_bytes = 0;
    tally.lost = 0;
    request_settle_notes_with(settle);
}

void calls_close(void) {
    for (size_t i = 0; i < STRIPES; i++) {
        sql_table_free(&tally.stripes[i].table);
        free(atomic_exchange(&tally.stripes[i].spare, NULL));
    }
}
