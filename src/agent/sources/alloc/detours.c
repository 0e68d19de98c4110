/* x86-64. The code is that of MacroAssembler::tlab_refill, MacroAssembler::eden_allocate and
 * TemplateTable::_new. */
#include "agent/sources/alloc/detours.h"

#include "hotspot/code_cache.h"

enum {
    BRANCH = 0x0f, /* Then a condition, and four bytes of distance. */
    BRANCH_BYTES = 6,
    IF_ABOVE = 0x87,
    IF_LESS_OR_EQUAL = 0x8e,
    /* A comparison of addresses or of sizes does not overflow. */
    NEVER = 0x80,
    ALWAYS = 0x81,
    LOAD_R10 = 0xba49, /* With eight bytes of address. */
    LOCK = 0xf0,
    COMPARE_AND_EXCHANGE = 0xb10f,
    COMPARE_WIDE_WITH_R15 = 0x873b49, /* With any register, and then four bytes of offset. */
    ANY_REGISTER = 0xc7ffff,
    C1_STUBS_TO_SEARCH = 16,
    MAX_CHANGES = 32,
};

static const char *const STUBS[] = {"fast_new_instance", "new_type_array", "new_object_array"};

static struct {
    uintptr_t c1_stubs; /* The JVM's table of them. */
    uint32_t searched;  /* A bit for each. */
    size_t count;
    struct {
        volatile uint8_t *at;
        uint8_t was, is;
    } changes[MAX_CHANGES];
    bool is_open;
} detours;

static void change(uintptr_t branch, uint8_t condition) {
    volatile uint8_t *at = (volatile uint8_t *)(branch + 1);
    if (detours.count == MAX_CHANGES)
        return;
    detours.changes[detours.count].at = at;
    detours.changes[detours.count].was = *at;
    detours.changes[detours.count++].is = condition;
    *at = condition;
}

static bool is_short_branch(uintptr_t at, uint8_t condition) {
    return peek_u8(at) == BRANCH && peek_u8(at + 1) == condition && peek_u16(at + 4) == 0;
}

/* Taken when the TLAB has little enough left to be given up. */
static bool is_refill_branch(uintptr_t at, const struct allocator *allocator) {
    return is_short_branch(at, IF_LESS_OR_EQUAL) &&
           peek_u32(at - 4) == allocator->tlab_waste_limit &&
           (peek_u32(at - 7) & ANY_REGISTER) == COMPARE_WIDE_WITH_R15;
}

/* Taken when eden is full; otherwise eden's top is exchanged. */
static bool is_eden_branch(uintptr_t at) {
    if (!is_short_branch(at, IF_ABOVE))
        return false;
    uintptr_t next = at + BRANCH_BYTES;
    next += peek_u16(next) == LOAD_R10 ? 10 : 0;
    next += peek_u8(next) == LOCK;
    next += peek_u16(next) == LOAD_R10 ? 10 : 0;
    return (peek_u8(next) & 0xf8) == 0x48 && peek_u16(next + 1) == COMPARE_AND_EXCHANGE;
}

static void search(uintptr_t start, uintptr_t end, const struct allocator *allocator) {
    for (uintptr_t at = start; at + BRANCH_BYTES < end; at++) {
        if (is_refill_branch(at, allocator))
            change(at, NEVER);
        else if (is_eden_branch(at))
            change(at, ALWAYS);
    }
}

void detours_open(struct vmstructs structs, const struct hotspot_layout *vm,
                  const struct allocator *allocator) {
    if (!detours.is_open) {
        struct vmstructs_field table;
        detours.is_open = true;
        detours.c1_stubs = vmstructs_field(structs, "Runtime1::_blobs", &table) ? table.place : 0;
        search(vm->interpreter_start, vm->interpreter_end, allocator);
    }
    for (size_t i = 0; detours.c1_stubs && i < C1_STUBS_TO_SEARCH; i++) {
        uintptr_t address = peek_word(detours.c1_stubs + i * sizeof address);
        struct blob blob;
        if (detours.searched >> i & 1 || !address ||
            !code_cache_find(vm, address + vm_field_read(address, vm->blob_code_offset), &blob))
            continue;
        detours.searched |= 1U << i;
        for (size_t stub = 0; stub < COUNT_OF(STUBS); stub++) {
            if (peek_starts_with(blob.name, STUBS[stub]))
                search(blob.code_start, blob.code_end, allocator);
        }
    }
}

void detours_close(void) {
    while (detours.count > 0) {
        size_t last = --detours.count;
        if (*detours.changes[last].at == detours.changes[last].is)
            *detours.changes[last].at = detours.changes[last].was;
    }
    detours.searched = 0;
    detours.is_open = false;
}
