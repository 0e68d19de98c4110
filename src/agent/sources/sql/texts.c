#include "agent/sources/sql/texts.h"

#include "base/hash.h"
#include "schema/events/sql.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { SLOTS = 2 * TEXTS_MAX, ROOM_BYTES = 3 << 20 };

static const char *const FIXED[TEXT_FIRST_FREE] = {
    [TEXT_UNKNOWN] = SQL_UNKNOWN,   [TEXT_COMMIT] = SQL_COMMIT,
    [TEXT_ROLLBACK] = SQL_ROLLBACK, [TEXT_MIXED_BATCH] = SQL_MIXED_BATCH,
    [TEXT_OTHER] = SQL_OTHER,
};

static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

/* Finding takes no lock. */
static struct table {
    _Atomic uint32_t count;
    _Atomic uint32_t used_bytes;
    atomic_bool ran_short;
    _Atomic uint16_t slots[SLOTS];
    struct {
        uint32_t hash, offset;
    } texts[TEXTS_MAX + 1];
    char room[ROOM_BYTES];
} * table;

const char *texts_at(uint32_t number) {
    return table->room + table->texts[number].offset;
}

/* 0 when it is not there; *slot is then where it belongs. */
static uint32_t find(struct bytes text, uint32_t hash, size_t *slot) {
    uint32_t number;
    for (*slot = hash % SLOTS; (number = table->slots[*slot]) != 0; *slot = (*slot + 1) % SLOTS) {
        if (table->texts[number].hash == hash &&
            strcmp(texts_at(number), (const char *)text.data) == 0)
            break;
    }
    return number;
}

/* Within so many quarters of the room. */
static bool fits(struct bytes text, size_t quarters) {
    return table->count < TEXTS_MAX / 4 * quarters &&
           table->used_bytes + text.size < ROOM_BYTES / 4 * quarters;
}

static uint32_t intern(struct bytes text, size_t quarters) {
    uint32_t hash = (uint32_t)hash_bytes(0, text.data, text.size);
    size_t slot;
    uint32_t number = find(text, hash, &slot);
    if (number || !fits(text, quarters))
        return number;
    pthread_mutex_lock(&adding);
    number = find(text, hash, &slot);
    if (!number && fits(text, quarters)) {
        number = ++table->count;
        table->texts[number].hash = hash;
        table->texts[number].offset = table->used_bytes;
        memcpy(table->room + table->used_bytes, text.data, text.size + 1);
        table->used_bytes += (uint32_t)text.size + 1;
        table->slots[slot] = (uint16_t)number;
    }
    pthread_mutex_unlock(&adding);
    return number;
}

uint32_t texts_number(struct normal_form *form) {
    if (form->size == 0)
        return TEXT_UNKNOWN;
    uint32_t number = intern((struct bytes){(const uint8_t *)form->text, form->size}, 2);
    if (number)
        return number;
    if (!table->ran_short)
        table->ran_short = true;
    normal_fold_digits(form);
    number = intern((struct bytes){(const uint8_t *)form->text, form->size}, 4);
    return number ? number : TEXT_OTHER;
}

bool texts_ran_short(void) {
    return table->ran_short;
}

bool texts_open(struct error *err) {
    void *memory = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return error_errno(err, "no memory for SQL statements");
    madvise(memory, sizeof *table, MADV_NOHUGEPAGE);
    table = memory;
    for (size_t number = TEXT_UNKNOWN; number < TEXT_FIRST_FREE; number++)
        intern(bytes_of(FIXED[number]), 1);
    return true;
}

void texts_close(void) {
    if (table)
        munmap(table, sizeof *table);
    table = NULL;
}

size_t texts_memory_bytes(void) {
    return sizeof table->slots + table->count * sizeof *table->texts + table->used_bytes;
}
