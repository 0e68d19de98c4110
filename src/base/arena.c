#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

enum { BLOCK_BYTES = 64 * 1024, ALIGNMENT = 8 };

struct arena_block {
    struct arena_block *next;
    uint64_t data[];
};

__attribute__((weak)) _Noreturn void memory_exhausted(void) {
    fputs("ijen: out of memory; select less with --from, --to or --thread\n", stderr);
    _Exit(1);
}

void memory_require(bool allocated) {
    if (!allocated)
        memory_exhausted();
}

static size_t checked_product(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        memory_exhausted();
    return bytes;
}

void *memory_zeroed(size_t count, size_t size) {
    void *memory = calloc(1, max_u64(checked_product(count, size), 1));
    if (!memory)
        memory_exhausted();
    return memory;
}

static uint8_t *add_block(struct arena *arena, size_t bytes) {
    struct arena_block *block = memory_zeroed(1, sizeof *block + bytes);
    block->next = arena->blocks;
    arena->blocks = block;
    return (uint8_t *)block->data;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size) {
    size_t bytes = (checked_product(count, size) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > BLOCK_BYTES / 4)
        return add_block(arena, bytes);
    if (!arena->next || bytes > arena->left) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->left = BLOCK_BYTES;
    }
    uint8_t *memory = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return memory;
}

char *arena_text(struct arena *arena, struct bytes text) {
    char *copy = arena_alloc(arena, text.size + 1, 1);
    if (text.size > 0)
        memcpy(copy, text.data, text.size);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = arena_alloc(arena, size, 1);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void arena_free(struct arena *arena) {
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (struct arena){0};
}

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    *capacity = max_u64(max_u64(*capacity * 2, needed), 8);
    items = realloc(items, max_u64(checked_product(*capacity, item_size), 1));
    if (!items)
        memory_exhausted();
    return items;
}
