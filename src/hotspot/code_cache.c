#include "hotspot/code_cache.h"

#include "hotspot/method.h"

enum { FREE_SEGMENT = 0xff, MAX_SEGMENT_HOPS = 1 << 16, STATE_IN_USE = 0, HEADER_BYTES = 384 };

const struct code_heap *code_cache_heap_of(const struct hotspot_layout *vm, uintptr_t pc) {
    for (size_t i = 0; i < vm->heap_count; i++) {
        if (pc >= vm->heaps[i].start && pc < vm->heaps[i].end)
            return &vm->heaps[i];
    }
    return NULL;
}

static bool is_nmethod(uintptr_t name) {
    return peek_starts_with(name, "nmethod") || peek_starts_with(name, "native nmethod");
}

static struct blob read_blob(const struct hotspot_layout *vm, uintptr_t address) {
    struct blob blob = {
        .address = address,
        .code_start = vm->blob_code_begin.size
                          ? vm_field_read(address, vm->blob_code_begin)
                          : address + vm_field_read(address, vm->blob_code_offset),
        .code_end = address + vm_field_read(address, vm->blob_data_offset),
        .name = vm_field_read(address, vm->blob_name),
    };
    blob.is_nmethod = is_nmethod(blob.name);
    int32_t frame_words = (int32_t)vm_field_read(address, vm->blob_frame_size);
    if (frame_words > 0 && frame_words < INT32_MAX / 8)
        blob.frame_bytes = (uint32_t)frame_words * sizeof(void *);
    /* -1, in 16 or 32 bits, stands for "never". */
    uintptr_t complete = vm_field_read(address, vm->blob_frame_complete);
    if (complete < UINT16_MAX)
        blob.frame_complete = blob.code_start + complete;
    return blob;
}

/* Each segment's byte in the map says how far back to hop; 0 marks a block's first segment
 * (CodeHeap::find_start in memory/heap.cpp). */
bool code_cache_find(const struct hotspot_layout *vm, uintptr_t pc, struct blob *out) {
    const struct code_heap *heap = code_cache_heap_of(vm, pc);
    if (!heap)
        return false;
    size_t segment = (pc - heap->start) >> heap->segment_shift;
    for (size_t hops = 0; hops < MAX_SEGMENT_HOPS; hops++) {
        uint8_t back = peek_u8(heap->segment_map + segment);
        if (back == 0)
            break;
        if (back == FREE_SEGMENT || back > segment)
            return false;
        segment -= back;
    }
    uintptr_t block = heap->start + (segment << heap->segment_shift);
    prefetch_range(block, block + HEADER_BYTES);
    if (!peek_u8(block + vm->block_used.offset))
        return false;
    struct blob blob = read_blob(vm, block + vm->heap_block_size);
    if (pc < blob.code_start || pc > blob.code_end)
        return false;
    *out = blob;
    return true;
}

/* See agent/vm/endless.h. */
static bool is_last_chance(const struct hotspot_layout *vm, uintptr_t nmethod) {
    enum { LEVEL_PROFILING = 2 };
    return vm_field_read(nmethod, vm->nmethod_level) >= LEVEL_PROFILING &&
           method_is_refused_only_for_loops(vm, vm_field_read(nmethod, vm->nmethod_method));
}

static void count_block(const struct hotspot_layout *vm, uintptr_t block, uint64_t bytes,
                        uint32_t up_to_id, struct code_cache_census *census) {
    uintptr_t blob = block + vm->heap_block_size;
    census->free_bytes -= min_u64(bytes, census->free_bytes);
    /* Wrappers of native methods have no debug information, so they do not count. */
    if (!peek_starts_with(vm_field_read(blob, vm->blob_name), "nmethod"))
        return;
    uint32_t id = (uint32_t)vm_field_read(blob, vm->nmethod_compile_id);
    if (peek_u8(blob + vm->nmethod_state.offset) == STATE_IN_USE && id <= up_to_id) {
        census->methods++;
        census->method_bytes += bytes;
        census->last_chances += is_last_chance(vm, blob);
    }
    /* A method that is being installed has its name before its id, and garbage there meanwhile. */
    if (id > census->newest_compile_id && id - census->newest_compile_id < 1U << 24)
        census->newest_compile_id = id;
}

struct code_cache_census code_cache_census(const struct hotspot_layout *vm, uint32_t up_to_id) {
    struct code_cache_census census = {0};
    for (size_t i = 0; i < vm->heap_count; i++) {
        const struct code_heap *heap = &vm->heaps[i];
        size_t segments = (peek_word(heap->committed_end_at) - heap->start) >> heap->segment_shift;
        census.free_bytes += heap->end - heap->start;
        for (size_t segment = 0; segment < segments;) {
            uintptr_t block = heap->start + (segment << heap->segment_shift);
            size_t length = vm_field_read(block, vm->block_length);
            /* A block may be split or merged as we pass; the map finds the next one. */
            if (peek_u8(heap->segment_map + segment) != 0 || length == 0 ||
                length > segments - segment) {
                segment++;
                continue;
            }
            if (peek_u8(block + vm->block_used.offset))
                count_block(vm, block, length << heap->segment_shift, up_to_id, &census);
            segment += length;
        }
    }
    return census;
}
