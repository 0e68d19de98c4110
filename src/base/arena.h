/* Memory for the command-line side: arenas, and arrays that grow.
 *
 * Nothing here fails: when memory runs out the process says so and exits with status 1. So a
 * parser checks a count against its input before it allocates, and the agent uses this only under
 * agent/sources/jvm/intake.c, which has its own memory_exhausted. */
#ifndef IJEN_BASE_ARENA_H
#define IJEN_BASE_ARENA_H

#include "base/base.h"

#include <stdlib.h>

_Noreturn void memory_exhausted(void);

/* Ends the process, as above, unless `allocated`. For map_put and struct buffer. */
void memory_require(bool allocated);

/* Zeroed; released with free. */
__attribute__((returns_nonnull)) void *memory_zeroed(size_t count, size_t size);

/* Many allocations, freed together. Start from {0}. One thread at a time. */
struct arena {
    struct arena_block *blocks;
    uint8_t *next;
    size_t left;
};

/* Zeroed, and aligned to 8 bytes. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* A terminated copy. */
char *arena_text(struct arena *arena, struct bytes text);
PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);

/* Leaves the arena empty and usable. */
void arena_free(struct arena *arena);

/* An array on the heap. Start from {0}; end with free(array.items). Growing moves the items. The
 * macros evaluate their arguments more than once. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

__attribute__((returns_nonnull)) void *array_grow(void *items, size_t *capacity, size_t needed,
                                                  size_t item_size);

/* Makes room for `needed` items in all. */
#define ARRAY_RESERVE(array, needed)                                                               \
    ((array).items = LIKELY((array).items && (needed) <= (array).capacity)                         \
                         ? (array).items                                                           \
                         : array_grow((array).items, &(array).capacity, needed,                    \
                                      sizeof(__typeof__(*(array).items))))

#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, (array).count + 1), (array).items[(array).count] = (__VA_ARGS__),        \
     (void)(array).count++)

/* Appends zeroed items until there are at least `needed`. */
#define ARRAY_EXTEND(array, needed)                                                                \
    ((array).items && (array).count >= (needed)                                                    \
         ? (void)0                                                                                 \
         : (ARRAY_RESERVE(array, needed),                                                          \
            memset((array).items + (array).count, 0,                                               \
                   ((needed) - (array).count) * sizeof(__typeof__(*(array).items))),               \
            (void)((array).count = (needed))))

#endif
