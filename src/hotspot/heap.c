#include "hotspot/heap.h"

#include "os/arch.h"

enum {
    MARK_FORWARDED = 3, /* oops/markWord.hpp */
    /* gc/z/zAddress.hpp: one of four bits is set, and the address starts right above it. */
    Z_REMAPPED_SHIFT = 12,
    Z_REMAPPED_BITS = 15,
};

static bool flag_is_on(struct vmstructs vm, const char *name) {
    const bool *flag = vmstructs_flag(vm, name);
    return flag && *flag;
}

/* ZGC exports a structure of pointers to its globals. */
static uintptr_t z_global(struct vmstructs vm, const char *instance, const char *name) {
    struct vmstructs_field globals;
    struct vmstructs_field field;
    return vmstructs_field(vm, instance, &globals) && vmstructs_field(vm, name, &field)
               ? peek_word(peek_word(globals.place) + field.place)
               : 0;
}

static bool read_z(struct vmstructs vm, struct heap_layout *out) {
    static const char Z[] = "ZGlobalsForVMStructs::_instance_p";
    static const char X[] = "XGlobalsForVMStructs::_instance_p";
    const bool *generational = vmstructs_flag(vm, "ZGenerational"); /* Until JDK 23. */
    if (!generational || *generational) {
        out->form = REFERENCE_Z_SHIFTED;
        out->z_bad_mask_at = z_global(vm, Z, "ZGlobalsForVMStructs::_ZPointerLoadBadMask");
    } else {
        out->form = REFERENCE_Z_MAPPED;
        out->z_bad_mask_at = z_global(vm, X, "XGlobalsForVMStructs::_XAddressBadMask");
        out->z_offset_mask =
            peek_word(z_global(vm, X, "XGlobalsForVMStructs::_XAddressOffsetMask"));
    }
    return out->z_bad_mask_at != 0;
}

bool heap_layout_read(struct vmstructs vm, struct heap_layout *out) {
    *out = (struct heap_layout){
        .array_length = flag_is_on(vm, "UseCompactObjectHeaders")      ? 8
                        : flag_is_on(vm, "UseCompressedClassPointers") ? 12
                                                                       : 16,
    };
    if (flag_is_on(vm, "UseZGC"))
        return read_z(vm, out);
    if (!flag_is_on(vm, "UseCompressedOops"))
        return true;
    struct vmstructs_field base;
    struct vmstructs_field shift;
    if (!vmstructs_field(vm, "CompressedOops::_base|CompressedOops::_narrow_oop._base", &base) ||
        !vmstructs_field(vm, "CompressedOops::_shift|CompressedOops::_narrow_oop._shift", &shift))
        return false;
    out->form = REFERENCE_NARROW;
    out->narrow_base = peek_word(base.place);
    out->narrow_shift = peek_u32(shift.place);
    return true;
}

/* Shenandoah, and the others during a pause, leave the new address in the old copy's header. */
static uintptr_t newest_copy(const struct heap_layout *heap, uintptr_t object) {
    uintptr_t mark = object && !heap->z_bad_mask_at ? peek_word(object) : 0;
    return (mark & MARK_FORWARDED) == MARK_FORWARDED ? mark - MARK_FORWARDED : object;
}

uintptr_t heap_z_shifted_address(uintptr_t value) {
#ifdef IJEN_AARCH64
    /* There it always starts above all four (cpu/aarch64/gc/z/zAddress_aarch64.hpp). */
    return value >> (Z_REMAPPED_SHIFT + 4);
#else
    unsigned remapped = value >> Z_REMAPPED_SHIFT & Z_REMAPPED_BITS;
    /* A null may have all four. */
    if (!remapped || value >> Z_REMAPPED_SHIFT <= Z_REMAPPED_BITS)
        return 0;
    return value >> (Z_REMAPPED_SHIFT + 1 + __builtin_ctz(remapped));
#endif
}

static uintptr_t without_colour(const struct heap_layout *heap, uintptr_t value) {
    if (heap->form == REFERENCE_Z_MAPPED && value)
        return (value & heap->z_offset_mask) | (heap->z_offset_mask + 1);
    return heap->form == REFERENCE_Z_SHIFTED ? heap_z_shifted_address(value) : value;
}

uintptr_t heap_address_in(const struct heap_layout *heap, uintptr_t at) {
    if (heap->form != REFERENCE_NARROW)
        return without_colour(heap, peek_word(at));
    uintptr_t narrow = peek_u32(at);
    return narrow ? heap->narrow_base + (narrow << heap->narrow_shift) : 0;
}

uintptr_t heap_follow(const struct heap_layout *heap, uintptr_t at) {
    return newest_copy(heap, heap_address_in(heap, at));
}

uintptr_t heap_follow_global(const struct heap_layout *heap, uintptr_t at) {
    return newest_copy(heap, without_colour(heap, peek_word(at)));
}

uintptr_t heap_follow_local(const struct heap_layout *heap, uintptr_t at) {
    return heap->form == REFERENCE_Z_SHIFTED ? peek_word(at) : heap_follow_global(heap, at);
}

bool heap_vouches_for(const struct heap_layout *heap, uintptr_t at) {
    return heap->z_bad_mask_at && !(peek_word(at) & peek_word(heap->z_bad_mask_at));
}
