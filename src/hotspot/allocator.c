#include "hotspot/allocator.h"

enum {
    WORD = 8,
    MAX_ARRAY_HEADER_WORDS = 3,
    /* oops/markWord.hpp */
    MARK_LOCK_MASK = 3,
    MARK_UNLOCKED = 1,
    MARK_AGE_SHIFT = 3,
    MARK_AGE_MASK = 15,
};

/* Latches the first name that is missing. */
static uintptr_t place_of(struct vmstructs vm, const char *names, const char **missing) {
    struct vmstructs_field field = {0};
    if (!vmstructs_field(vm, names, &field) && !*missing)
        *missing = names;
    return field.place;
}

bool allocator_flag_is_on(struct vmstructs vm, const char *name) {
    const bool *flag = vmstructs_flag(vm, name);
    return flag && *flag;
}

static void read_thread(struct vmstructs vm, struct allocator *layout, const char **missing) {
    uint32_t tlab = place_of(vm, "Thread::_tlab", missing);
    layout->tlab_start = tlab + place_of(vm, "ThreadLocalAllocBuffer::_start", missing);
    layout->tlab_top = tlab + place_of(vm, "ThreadLocalAllocBuffer::_top", missing);
    layout->tlab_end = tlab + place_of(vm, "ThreadLocalAllocBuffer::_end", missing);
    layout->tlab_waste_limit =
        tlab + place_of(vm, "ThreadLocalAllocBuffer::_refill_waste_limit", missing);
    layout->allocated_bytes = place_of(vm, "Thread::_allocated_bytes", missing);
    /* These two are not exported. They are found by their neighbours, in runtime/thread.hpp and
     * gc/shared/threadLocalAllocBuffer.hpp. */
    layout->sample_countdown = layout->allocated_bytes + WORD;
    uint32_t refills = tlab + place_of(vm, "ThreadLocalAllocBuffer::_number_of_refills", missing);
    layout->tlab_counted = refills == layout->tlab_waste_limit + 3 * WORD ? refills - WORD : 0;
}

static void read_jdk8(struct vmstructs vm, struct allocator *layout, const char **missing) {
    uint32_t prefetch_words =
        peek_u32(place_of(vm, "Abstract_VM_Version::_reserve_for_allocation_prefetch", missing));
    layout->has_narrow_classes = allocator_flag_is_on(vm, "UseCompressedClassPointers");
    uint64_t reserve =
        WORD * max_u64(prefetch_words, MAX_ARRAY_HEADER_WORDS - layout->has_narrow_classes);
    layout->tlab_reserve_bytes = (uint32_t)(reserve + -reserve % layout->object_alignment);
    layout->class_base = peek_word(place_of(vm, "Universe::_narrow_klass._base", missing));
    layout->class_shift = peek_u32(place_of(vm, "Universe::_narrow_klass._shift", missing));
    layout->sample_countdown = layout->tlab_counted = 0;
}

static void read_regions(struct vmstructs vm, struct allocator *layout) {
    const char *missing = NULL;
    uintptr_t table =
        layout->heap + place_of(vm, "G1CollectedHeap::_hrm", &missing) +
        place_of(vm, "HeapRegionManager::_regions|G1HeapRegionManager::_regions", &missing);
    layout->region_top = place_of(vm,
                                  "HeapRegion::_top|G1HeapRegion::_top|G1ContiguousSpace::_top|"
                                  "G1OffsetTableContigSpace::_top",
                                  &missing);
    uintptr_t base = peek_word(table + place_of(vm, "G1HeapRegionTable::_biased_base", &missing));
    layout->region_shift = peek_u32(
        place_of(vm, "HeapRegion::LogOfHRGrainBytes|G1HeapRegion::LogOfHRGrainBytes", &missing));
    /* From JDK 12 to 15 the manager is behind a pointer, and this reads something else. */
    uint32_t shift = peek_u32(table + place_of(vm, "G1HeapRegionTable::_shift_by", &missing));
    layout->regions = !missing && shift == layout->region_shift ? base : 0;
}

bool allocator_read(struct vmstructs vm, unsigned major_version, struct allocator *layout,
                    struct error *err) {
    const char *missing = NULL;
    /* An int or a long, by version. */
    const uint32_t *alignment = vmstructs_flag(vm, "ObjectAlignmentInBytes");
    struct allocator found = {
        .heap = peek_word(place_of(vm, "Universe::_collectedHeap", &missing)),
        .object_alignment = alignment ? *alignment : WORD,
        .is_concurrent =
            allocator_flag_is_on(vm, "UseZGC") || allocator_flag_is_on(vm, "UseShenandoahGC"),
    };
    found.collections_at = found.heap + place_of(vm, "CollectedHeap::_total_collections", &missing);
    found.full_collections_at = found.collections_at + sizeof(uint32_t);
    read_thread(vm, &found, &missing);
    if (major_version == 8)
        read_jdk8(vm, &found, &missing);
    if (allocator_flag_is_on(vm, "UseG1GC"))
        read_regions(vm, &found);
    if (missing)
        return error_set(err, ERR_UNSUPPORTED, "this JVM does not describe %s", missing);
    *layout = found;
    return true;
}

uintptr_t allocator_class_of(const struct allocator *layout, uintptr_t object) {
    if (!layout->has_narrow_classes)
        return peek_word(object + WORD);
    uintptr_t narrow = peek_u32(object + WORD);
    return narrow ? layout->class_base + (narrow << layout->class_shift) : 0;
}

unsigned allocator_age_of(uintptr_t object) {
    uintptr_t mark = peek_word(object);
    return (mark & MARK_LOCK_MASK) == MARK_UNLOCKED ? mark >> MARK_AGE_SHIFT & MARK_AGE_MASK : 0;
}

bool allocator_region_is_used(const struct allocator *layout, uintptr_t address) {
    uintptr_t region = peek_word(layout->regions + (address >> layout->region_shift) * WORD);
    return peek_word(region + layout->region_top) > address;
}
