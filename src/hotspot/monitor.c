#include "hotspot/monitor.h"

#include "hotspot/heap.h"

enum {
    ANONYMOUS_OWNER = 1, /* Another thread inflated it; the owner has not noticed yet. */
    LOCK_STACK_ENTRIES = 8,
    KLASS_OFFSET = 8,
    /* oops/markWord.hpp */
    COMPACT_KLASS_SHIFT = 42,
    MARK_FORWARDED = 3,
    FIRST_JDK_WITH_COMPACT_HEADERS = 24,
};

static uintptr_t place_of(struct vmstructs vm, const char *names) {
    struct vmstructs_field field;
    return vmstructs_field(vm, names, &field) ? field.place : 0;
}

static bool is_set(struct vmstructs vm, const char *name, bool otherwise) {
    const bool *flag = vmstructs_flag(vm, name);
    return flag ? *flag : otherwise;
}

bool monitor_layout_read(struct vmstructs vm, int major_version, struct monitor_layout *layout) {
    uintptr_t lock_stack = place_of(vm, "JavaThread::_lock_stack");
    uintptr_t base = place_of(vm, "Universe::_narrow_klass._base|"
                                  "CompressedKlassPointers::_narrow_klass._base|"
                                  "CompressedKlassPointers::_base");
    uintptr_t shift = place_of(vm, "Universe::_narrow_klass._shift|"
                                   "CompressedKlassPointers::_narrow_klass._shift|"
                                   "CompressedKlassPointers::_shift");
    *layout = (struct monitor_layout){
        .pending_monitor =
            place_of(vm, "JavaThread::_current_pending_monitor|Thread::_current_pending_monitor"),
        .stack_base = place_of(vm, "JavaThread::_stack_base"),
        .stack_size = place_of(vm, "JavaThread::_stack_size"),
        .owner_id = place_of(vm, "JavaThread::_monitor_owner_id"),
        .lock_stack_top = lock_stack + place_of(vm, "LockStack::_top"),
        .lock_stack_base = lock_stack + place_of(vm, "LockStack::_base[0]"),
        .owner = place_of(vm, "ObjectMonitor::_owner"),
        .object = place_of(vm, "ObjectMonitor::_object"),
        .stack_locker = place_of(vm, "ObjectMonitor::_stack_locker"),
        .klass_base = base ? peek_word(base) : 0,
        .klass_shift = shift ? peek_u32(shift) : 0,
        .object_is_handle = major_version >= 16, /* JDK-8247281 */
        .has_narrow_klass = is_set(vm, "UseCompressedClassPointers", true),
        .has_compact_headers = is_set(vm, "UseCompactObjectHeaders", false),
        .has_coloured_pointers =
            is_set(vm, "UseZGC", false) && is_set(vm, "ZGenerational", major_version >= 24),
    };
    return layout->pending_monitor && layout->stack_base && layout->owner && layout->object;
}

static uintptr_t object_of(const struct monitor_layout *layout, uintptr_t monitor) {
    uintptr_t object = peek_word(monitor + layout->object);
    if (layout->object_is_handle && object)
        object = peek_word(object);
    return layout->has_coloured_pointers ? heap_z_shifted_address(object) : object;
}

static bool is_on_stack(const struct monitor_layout *layout, uintptr_t thread, uintptr_t address) {
    return peek_word(thread + layout->stack_base) - address <
           peek_word(thread + layout->stack_size);
}

static bool is_in_lock_stack(const struct monitor_layout *layout, uintptr_t thread,
                             uintptr_t object) {
    uintptr_t top = layout->lock_stack_top ? peek_u32(thread + layout->lock_stack_top) : 0;
    top = min_u64(top, layout->lock_stack_base + LOCK_STACK_ENTRIES * sizeof object);
    for (uintptr_t at = layout->lock_stack_base; object && at < top; at += sizeof object) {
        if (peek_word(thread + at) == object)
            return true;
    }
    return false;
}

bool monitor_is_owned_by(const struct monitor_layout *layout, uintptr_t monitor, uintptr_t thread) {
    uintptr_t owner = peek_word(monitor + layout->owner);
    if (owner == ANONYMOUS_OWNER)
        return is_in_lock_stack(layout, thread, object_of(layout, monitor)) ||
               (layout->stack_locker &&
                is_on_stack(layout, thread, peek_word(monitor + layout->stack_locker)));
    if (layout->owner_id)
        return owner && owner == peek_word(thread + layout->owner_id);
    return owner == thread || is_on_stack(layout, thread, owner);
}

struct peek_text monitor_class_name(const struct monitor_layout *layout,
                                    const struct hotspot_layout *vm, uintptr_t monitor) {
    uintptr_t object = object_of(layout, monitor);
    uintptr_t mark = peek_word(object);
    /* A compact header then holds an address: of the object's new copy, or in the older JDKs that
     * vendors gave such headers, of the monitor. */
    if (layout->has_compact_headers && ((mark & MARK_FORWARDED) == MARK_FORWARDED ||
                                        vm->major_version < FIRST_JDK_WITH_COMPACT_HEADERS))
        return (struct peek_text){0};
    uintptr_t narrow =
        layout->has_compact_headers ? mark >> COMPACT_KLASS_SHIFT : peek_u32(object + KLASS_OFFSET);
    uintptr_t klass = layout->has_narrow_klass
                          ? layout->klass_base + (narrow << layout->klass_shift)
                          : peek_word(object + KLASS_OFFSET);
    uintptr_t name = vm_field_read(klass, vm->klass_name);
    if (!name || object != object_of(layout, monitor))
        return (struct peek_text){0};
    return (struct peek_text){name + vm->symbol_body.offset,
                              (uint32_t)vm_field_read(name, vm->symbol_length)};
}

static bool has_park_event_at(uintptr_t thread, uintptr_t offset) {
    uintptr_t event = peek_word(thread + offset);
    if (!event || event % PARK_EVENT_BYTES != 0 || event == thread)
        return false;
    for (uintptr_t at = event; at < event + PARK_EVENT_BYTES; at += sizeof at) {
        if (peek_word(at) == thread)
            return true;
    }
    return false;
}

uintptr_t monitor_find_park_event(const uintptr_t *threads, size_t count, size_t thread_bytes) {
    for (uintptr_t offset = sizeof offset; count > 0 && offset < thread_bytes;
         offset += sizeof offset) {
        size_t agree = 0;
        while (agree < count && has_park_event_at(threads[agree], offset))
            agree++;
        if (agree == count)
            return offset;
    }
    return 0;
}
