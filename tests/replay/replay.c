/* replay CAPTURE ROUNDS: walks saved samples with no JVM, then again with their memory damaged.
 * It is built with the sanitizers, and prints how many walks ended in each way. */
#include "base/map.h"
#include "capture.h"

#include <stdio.h>
#include <stdlib.h>

static struct walk_world world;
static struct capture_read reads[CAPTURE_MAX_READS];
static struct map memory;
static uint64_t seed = 1;

/* The walker reads its own labels through peek too: literals, and the names in the world. */
extern const char IMAGE_START[] __asm__("__executable_start");
extern const char IMAGE_END[] __asm__("_end");

__attribute__((no_sanitize("address"))) uint64_t peek_hook(uintptr_t address, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        uintptr_t at = address + i;
        bool own = at >= (uintptr_t)IMAGE_START && at < (uintptr_t)IMAGE_END;
        value |= (uint64_t)(own ? *(const uint8_t *)at : (uint8_t)map_get(&memory, at)) << (8 * i);
    }
    return value;
}

static uint64_t next_random(void) {
    seed = hash_mix(seed, 1);
    return seed;
}

static void store(const struct capture_read *read, uint64_t value) {
    for (size_t i = 0; i < read->size; i++) {
        if (!map_put(&memory, read->address + i, 0x100 | (uint8_t)(value >> (8 * i))))
            abort();
    }
}

static struct stack walk(const struct capture_walk *saved, struct sites *sites) {
    static uint32_t ids[CAPTURE_MAX_IDS];
    static struct walk_scratch scratch;
    struct stack stack = {sites, &scratch, ids, 0, CAPTURE_MAX_IDS};
    world.stub_count = saved->stub_count;
    walk_stack(&world, &saved->registers, saved->thread, &stack);
    return stack;
}

/* Another value that the walk read is the most misleading damage: it makes cycles. */
static uint64_t damaged(const struct capture_walk *saved, uint64_t value) {
    switch (next_random() % 4) {
    case 0:
        return next_random();
    case 1:
        return value ^ UINT64_C(1) << next_random() % 16;
    case 2:
        return 0;
    default:
        return reads[next_random() % saved->read_count].value;
    }
}

static void walk_damaged(const struct capture_walk *saved, struct sites *sites, size_t ends[]) {
    const struct capture_read *hit[3];
    for (size_t i = 0; i < COUNT_OF(hit); i++) {
        hit[i] = &reads[next_random() % saved->read_count];
        store(hit[i], damaged(saved, hit[i]->value));
    }
    /* Rules that it has learnt would keep most of the damage unread. */
    memset(sites->rules, 0, sizeof *sites->rules);
    ends[walk(saved, sites).end]++;
    for (size_t i = 0; i < COUNT_OF(hit); i++)
        store(hit[i], hit[i]->value);
}

int main(int argc, char **argv) {
    static uint32_t ids[CAPTURE_MAX_IDS];
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file || fread(&world, sizeof world, 1, file) != 1)
        return 2;
    size_t same = 0;
    size_t different = 0;
    size_t ends[WALK_END_COUNT] = {0};
    struct capture_walk saved;
    while (fread(&saved, sizeof saved, 1, file) == 1 &&
           fread(ids, sizeof *ids, saved.id_count, file) == saved.id_count &&
           fread(reads, sizeof *reads, saved.read_count, file) == saved.read_count) {
        map_free(&memory);
        for (size_t i = 0; i < saved.read_count; i++)
            store(&reads[i], reads[i].value);
        struct error err;
        struct sites *sites = sites_create(&err);
        struct stack stack = walk(&saved, sites);
        bool equal = stack.end == saved.end && stack.count == saved.id_count &&
                     memcmp(stack.ids, ids, stack.count * sizeof *ids) == 0;
        ++*(equal ? &same : &different);
        for (long round = strtol(argv[2], NULL, 10); round > 0 && saved.read_count > 0; round--)
            walk_damaged(&saved, sites, ends);
        sites_destroy(sites);
    }
    printf("same %zu\ndifferent %zu\nwhole %zu\n", same, different, ends[WALK_WHOLE]);
    for (size_t end = WALK_TOO_DEEP; end < WALK_END_COUNT; end++)
        printf("%s %zu\n", WALK_END_NAMES[end].metric, ends[end]);
    map_free(&memory);
    return fclose(file);
}
