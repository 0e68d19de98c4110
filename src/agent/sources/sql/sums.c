#include "agent/sources/sql/sums.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 16 };

static bool make_room(struct sql_table *table) {
    if (table->count < table->capacity)
        return true;
    size_t capacity = table->capacity ? table->capacity * 3 / 2 : FIRST_CAPACITY;
    struct sql_sum *items = realloc(table->items, capacity * sizeof *items);
    if (!items)
        return false;
    table->items = items;
    table->capacity = capacity;
    return true;
}

bool sql_table_add(struct sql_table *table, const struct sql_sum *sum, bool may_grow) {
    uint64_t hash = hash_bytes(0, &sum->key, sizeof sum->key);
    uint32_t found = map_get(&table->by_key, hash);
    if (found) {
        sql_sum_join(&table->items[found - 1], sum);
        return true;
    }
    if (!may_grow || !make_room(table) ||
        !map_put(&table->by_key, hash, (uint32_t)table->count + 1))
        return false;
    table->items[table->count++] = *sum;
    return true;
}

size_t sql_table_bytes(const struct sql_table *table) {
    return table->capacity * sizeof *table->items +
           table->by_key.capacity * sizeof *table->by_key.slots;
}

void sql_table_free(struct sql_table *table) {
    map_free(&table->by_key);
    free(table->items);
    *table = (struct sql_table){0};
}
