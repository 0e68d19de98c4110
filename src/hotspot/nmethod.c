#include "hotspot/nmethod.h"

#include "hotspot/numbers.h"

enum { LEVEL_C1_FIRST = 1, LEVEL_C1_LAST = 3, PREFETCHED_BYTES = 1024 };

/* Some JDKs keep an address, others an offset from `base`. */
static uintptr_t locate(uintptr_t blob, struct vm_field address, uintptr_t base,
                        struct vm_field offset) {
    return address.size ? vm_field_read(blob, address) : base + vm_field_read(blob, offset);
}

static uintptr_t metadata_of(const struct hotspot_layout *vm, const struct blob *nmethod) {
    uintptr_t blob = nmethod->address;
    if (vm->blob_mutable_data.size)
        return vm_field_read(blob, vm->blob_mutable_data) +
               vm_field_read(blob, vm->blob_relocation_size);
    return (vm->nmethod_immutable_data.size ? nmethod->code_end : blob) +
           vm_field_read(blob, vm->nmethod_metadata_offset);
}

struct scope_cursor nmethod_scopes(const struct hotspot_layout *vm, const struct blob *nmethod,
                                   uintptr_t pc) {
    uintptr_t blob = nmethod->address;
    /* JDK 23 moved debug information out of the code heap and reordered it (JDK-8331087). */
    bool moved = vm->nmethod_immutable_data.size != 0;
    uintptr_t base = moved ? vm_field_read(blob, vm->nmethod_immutable_data) : blob;
    struct scope_cursor cursor = {
        .data = locate(blob, vm->nmethod_scopes_begin, base, vm->nmethod_scopes_offset),
        .metadata = metadata_of(vm, nmethod),
        .outermost = vm_field_read(blob, vm->nmethod_method),
    };
    uintptr_t first = base + vm_field_read(blob, vm->nmethod_pcs_offset);
    uintptr_t begin = first;
    uintptr_t end =
        moved ? cursor.data : base + vm_field_read(blob, vm->nmethod_dependencies_offset);
    if (end <= first)
        return cursor;

    /* Each step of the search would be a cache miss, and so would what follows it. */
    __builtin_prefetch((const void *)cursor.metadata);
    if (end - first <= PREFETCHED_BYTES)
        prefetch_range(first, end);
    int32_t offset = (int32_t)(pc - nmethod->code_start);
    size_t stride = vm->pc_desc_size;
    for (size_t count = (uint32_t)(end - first) / (uint32_t)stride; count > 0;) {
        size_t half = count / 2;
        uintptr_t middle = first + half * stride;
        __builtin_prefetch((const void *)(first + half / 2 * stride));
        __builtin_prefetch((const void *)(middle + (half / 2 + 1) * stride));
        bool before = peek_i32(middle + vm->pc_desc_offset.offset) < offset;
        first = before ? middle + stride : first;
        count = before ? count - half - 1 : half;
    }
    if (first < end) {
        cursor.next = peek_u32(first + vm->pc_desc_scope.offset);
        cursor.is_exact = peek_i32(first + vm->pc_desc_offset.offset) == offset;
    }
    int32_t previous = first > begin ? peek_i32(first - stride + vm->pc_desc_offset.offset) : 0;
    cursor.previous_pc = previous > 0 ? nmethod->code_start + (uintptr_t)previous : 0;
    return cursor;
}

bool nmethod_next_scope(const struct hotspot_layout *vm, struct scope_cursor *cursor,
                        struct scope *out) {
    bool started = cursor->started;
    cursor->started = true;
    if (cursor->next == 0) {
        *out = (struct scope){cursor->outermost, SCOPE_NO_INDEX};
        return !started;
    }
    uintptr_t at = cursor->data + cursor->next;
    cursor->next = hotspot_read_unsigned(vm, &at);
    /* Both count from 1: a method of 0 is none, and an index of 0 is the method's entry. */
    size_t method = hotspot_read_unsigned(vm, &at);
    uint32_t index = hotspot_read_unsigned(vm, &at);
    out->method = method ? peek_word(cursor->metadata + (method - 1) * sizeof(void *)) : 0;
    out->bytecode_index = index ? (int32_t)((index - 1) & UINT16_MAX) : 0;
    return true;
}

uintptr_t nmethod_original_pc(const struct hotspot_layout *vm, const struct blob *nmethod,
                              uintptr_t pc, uintptr_t sp) {
    uintptr_t blob = nmethod->address;
    if (pc != locate(blob, vm->nmethod_deopt_begin, blob, vm->nmethod_deopt_offset) &&
        pc != locate(blob, vm->nmethod_deopt_mh_begin, blob, vm->nmethod_deopt_mh_offset))
        return pc;
    return peek_word(sp + vm_field_read(blob, vm->nmethod_orig_pc));
}

bool nmethod_is_c1(const struct hotspot_layout *vm, const struct blob *nmethod) {
    uintptr_t level = vm_field_read(nmethod->address, vm->nmethod_level);
    return level >= LEVEL_C1_FIRST && level <= LEVEL_C1_LAST;
}
