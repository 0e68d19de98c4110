#include "hotspot/layout.h"

#include "hotspot/counters.h"

/* What VMStructs leaves out (interpreter frame slots, the encoding of debug information) is known
 * by version, so a JDK past the last one that was checked is refused. */
enum { OLDEST_KNOWN = 8, NEWEST_KNOWN = 25 };

struct row {
    size_t member;
    const char *names;
    bool optional; /* One of several ways in which JDKs say the same thing. */
};

#define AT(member) offsetof(struct hotspot_layout, member)

static const struct row FIELDS[] = {
    {AT(thread_anchor), "JavaThread::_anchor"},
    {AT(thread_os_thread), "JavaThread::_osthread|Thread::_osthread"},
    {AT(os_thread_id), "OSThread::_thread_id"},
    {AT(thread_deopt_frames), "JavaThread::_vframe_array_head"},
    {AT(deopt_frame_count), "vframeArray::_frames"},
    {AT(thread_poll_pc), "JavaThread::_saved_exception_pc"},
    {AT(thread_pending_monitor),
     "JavaThread::_current_pending_monitor|Thread::_current_pending_monitor", true},
    {AT(call_wrapper_anchor), "JavaCallWrapper::_anchor"},
    {AT(anchor_sp), "JavaFrameAnchor::_last_Java_sp"},
    {AT(anchor_pc), "JavaFrameAnchor::_last_Java_pc"},
    {AT(anchor_fp), "JavaFrameAnchor::_last_Java_fp"},
    {AT(method_const), "Method::_constMethod"},
    {AT(method_access), "Method::_access_flags"},
    {AT(const_pool), "ConstMethod::_constants"},
    {AT(const_code_size), "ConstMethod::_code_size"},
    {AT(const_name), "ConstMethod::_name_index"},
    {AT(const_signature), "ConstMethod::_signature_index"},
    {AT(const_flags), "ConstMethod::_flags|ConstMethod::_flags._flags"},
    {AT(pool_holder), "ConstantPool::_pool_holder"},
    {AT(klass_name), "Klass::_name"},
    {AT(symbol_length), "Symbol::_length"},
    {AT(symbol_body), "Symbol::_body"},
    {AT(block_length), "HeapBlock::Header::_length"},
    {AT(block_used), "HeapBlock::Header::_used"},
    {AT(blob_name), "CodeBlob::_name"},
    {AT(blob_size), "CodeBlob::_size"},
    {AT(blob_frame_size), "CodeBlob::_frame_size"},
    {AT(blob_frame_complete), "CodeBlob::_frame_complete_offset"},
    {AT(blob_data_offset), "CodeBlob::_data_offset"},
    {AT(blob_code_begin), "CodeBlob::_code_begin", true},     /* 9 to 22 */
    {AT(blob_code_offset), "CodeBlob::_code_offset", true},   /* 8, and from 23 */
    {AT(blob_mutable_data), "CodeBlob::_mutable_data", true}, /* From 25 */
    {AT(blob_relocation_size), "CodeBlob::_relocation_size", true},
    {AT(nmethod_method), "nmethod::_method|CompiledMethod::_method"},
    {AT(nmethod_compile_id), "nmethod::_compile_id"},
    {AT(nmethod_level), "nmethod::_comp_level"},
    {AT(nmethod_state), "nmethod::_state"},
    {AT(nmethod_orig_pc), "nmethod::_orig_pc_offset"},
    {AT(nmethod_deopt_begin), "CompiledMethod::_deopt_handler_begin", true},
    {AT(nmethod_deopt_offset), "nmethod::_deoptimize_offset|nmethod::_deopt_handler_offset", true},
    {AT(nmethod_deopt_mh_begin), "CompiledMethod::_deopt_mh_handler_begin", true},
    {AT(nmethod_deopt_mh_offset),
     "nmethod::_deoptimize_mh_offset|nmethod::_deopt_mh_handler_offset", true},
    {AT(nmethod_metadata_offset), "nmethod::_metadata_offset", true}, /* Until 24 */
    {AT(nmethod_immutable_data), "nmethod::_immutable_data", true},   /* From 23 */
    {AT(nmethod_scopes_begin), "CompiledMethod::_scopes_data_begin", true},
    {AT(nmethod_scopes_offset), "nmethod::_scopes_data_offset", true},
    {AT(nmethod_pcs_offset), "nmethod::_scopes_pcs_offset"},
    {AT(nmethod_dependencies_offset), "nmethod::_dependencies_offset", true}, /* Until 22 */
    {AT(pc_desc_offset), "PcDesc::_pc_offset"},
    {AT(pc_desc_scope), "PcDesc::_scope_decode_offset"},
};

static const struct row SIZES[] = {
    {AT(const_method_size), "ConstMethod"},
    {AT(pool_size), "ConstantPool"},
    {AT(heap_block_size), "HeapBlock"},
    {AT(pc_desc_size), "PcDesc"},
};

/* Latches the first name that is missing, so that a reading can go on and be tested once. */
struct reading {
    struct vmstructs vm;
    const char *missing;
};

static uintptr_t place_of(struct reading *reading, const char *names) {
    struct vmstructs_field field = {0};
    if (!vmstructs_field(reading->vm, names, &field) && !reading->missing)
        reading->missing = names;
    return field.place;
}

static uint8_t width_of(struct vmstructs vm, const char *type) {
    static const struct {
        const char *type;
        uint8_t width;
    } UNLISTED[] = {{"int16_t", 2}, {"uint16_t", 2}, {"signed char", 1}, {"pid_t", 4}};
    if (!type)
        return 1;
    if (type[strlen(type) - 1] == '*')
        return sizeof(void *);
    if (text_starts_with(type, "volatile "))
        type += strlen("volatile ");
    for (size_t i = 0; i < COUNT_OF(UNLISTED); i++) {
        if (strcmp(type, UNLISTED[i].type) == 0)
            return UNLISTED[i].width;
    }
    return (uint8_t)vmstructs_size_of(vm, type);
}

static void read_tables(struct reading *reading, struct hotspot_layout *layout) {
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        struct vmstructs_field found;
        struct vm_field field = {0};
        if (vmstructs_field(reading->vm, FIELDS[i].names, &found))
            field =
                (struct vm_field){(uint16_t)found.place, width_of(reading->vm, found.type_name)};
        if (!field.size && !FIELDS[i].optional && !reading->missing)
            reading->missing = FIELDS[i].names;
        memcpy((char *)layout + FIELDS[i].member, &field, sizeof field);
    }
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        uint16_t size = (uint16_t)vmstructs_size_of(reading->vm, SIZES[i].names);
        if (!size && !reading->missing)
            reading->missing = SIZES[i].names;
        memcpy((char *)layout + SIZES[i].member, &size, sizeof size);
    }
}

static void add_code_heap(struct reading *reading, struct hotspot_layout *layout, uintptr_t heap) {
    uintptr_t memory = heap + place_of(reading, "CodeHeap::_memory");
    uintptr_t map = heap + place_of(reading, "CodeHeap::_segmap");
    uintptr_t low = place_of(reading, "VirtualSpace::_low_boundary");
    layout->heaps[layout->heap_count++] = (struct code_heap){
        .start = peek_word(memory + low),
        .end = peek_word(memory + place_of(reading, "VirtualSpace::_high_boundary")),
        .committed_end_at = memory + place_of(reading, "VirtualSpace::_high"),
        .segment_map = peek_word(map + low),
        .segment_shift = peek_u32(heap + place_of(reading, "CodeHeap::_log2_segment_size")),
    };
}

static void read_code_cache(struct reading *reading, struct hotspot_layout *layout) {
    struct vmstructs_field single;
    if (vmstructs_field(reading->vm, "CodeCache::_heap", &single)) {
        add_code_heap(reading, layout, peek_word(single.place));
    } else {
        uintptr_t array = peek_word(place_of(reading, "CodeCache::_heaps"));
        uintptr_t items = peek_word(array + place_of(reading, "GrowableArray<int>::_data"));
        size_t count = peek_u32(
            array + place_of(reading, "GrowableArrayBase::_len|GenericGrowableArray::_len"));
        for (size_t i = 0; i < count && i < HOTSPOT_MAX_CODE_HEAPS; i++)
            add_code_heap(reading, layout, peek_word(items + i * sizeof(void *)));
    }
    uintptr_t code_end = 0;
    layout->code_start = UINTPTR_MAX;
    for (size_t i = 0; i < layout->heap_count; i++) {
        layout->code_start = min_u64(layout->code_start, layout->heaps[i].start);
        code_end = max_u64(code_end, layout->heaps[i].end);
    }
    layout->code_size = code_end - layout->code_start;
    uintptr_t queue = peek_word(place_of(reading, "AbstractInterpreter::_code"));
    layout->interpreter_start = peek_word(queue + place_of(reading, "StubQueue::_stub_buffer"));
    layout->interpreter_end =
        layout->interpreter_start + peek_u32(queue + place_of(reading, "StubQueue::_queue_end"));
    layout->call_stub_return =
        peek_word(place_of(reading, "StubRoutines::_call_stub_return_address"));
}

static uint16_t read_version(struct reading *reading) {
    /* JDK 8 numbers its VM 25, like JDK 25, but has no security version. */
    struct vmstructs_field security;
    uint32_t major = peek_u32(place_of(reading, "Abstract_VM_Version::_vm_major_version"));
    if (vmstructs_field(reading->vm, "Abstract_VM_Version::_vm_security_version", &security))
        return (uint16_t)major;
    return major == 25 ? 8 : 0;
}

bool hotspot_layout_read(struct vmstructs vm, struct hotspot_layout *layout, struct error *err) {
    struct reading reading = {vm, NULL};
    struct hotspot_layout found = {.major_version = read_version(&reading)};
    if (reading.missing)
        return error_set(err, ERR_UNSUPPORTED, "this JVM is not HotSpot");
    if (found.major_version < OLDEST_KNOWN || found.major_version > NEWEST_KNOWN)
        return error_set(err, ERR_UNSUPPORTED, "the stack walker knows JDK %d to %d, not this one",
                         OLDEST_KNOWN, NEWEST_KNOWN);
    found.unload_count_at = hotspot_counter(vm, "java.cls.unloadedClasses");
    read_tables(&reading, &found);
    read_code_cache(&reading, &found);
    if (!reading.missing &&
        !(found.heap_count && found.interpreter_start && found.call_stub_return))
        reading.missing = "its code cache";
    if (reading.missing)
        return error_set(err, ERR_UNSUPPORTED, "this JVM does not describe %s", reading.missing);
    *layout = found;
    return true;
}
