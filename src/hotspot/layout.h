/* Where a running HotSpot keeps what the stack walker reads. All that differs between JDKs is in
 * the table that fills this in (layout.c). It is plain data, so that a capture can carry it. */
#ifndef IJEN_HOTSPOT_LAYOUT_H
#define IJEN_HOTSPOT_LAYOUT_H

#include "base/error.h"
#include "hotspot/vmstructs.h"
#include "os/peek.h"

enum { HOTSPOT_MAX_CODE_HEAPS = 8 };

/* A field at a fixed offset whose width, and whose being there at all, depends on the JDK. */
struct vm_field {
    uint16_t offset;
    uint8_t size; /* 0 when this JDK has no such field. */
};

struct code_heap {
    uintptr_t start;
    uintptr_t end; /* Of the reservation. */
    uintptr_t segment_map;
    uint32_t segment_shift;
    uintptr_t committed_end_at; /* Where the JVM keeps the end of what is in use. */
};

struct hotspot_layout {
    /* What every sample reads comes first, to share cache lines. */
    uintptr_t code_start; /* Of all the code heaps together. */
    uintptr_t code_size;
    uintptr_t interpreter_start;
    uintptr_t interpreter_end;
    uintptr_t call_stub_return; /* Where Java code returns to the C++ that called it. */
    uintptr_t unload_count_at;  /* Where the JVM counts unloaded classes, or 0. */
    struct vm_field thread_anchor, call_wrapper_anchor;
    struct vm_field anchor_sp, anchor_pc, anchor_fp;
    struct vm_field method_const, method_access;
    struct vm_field const_pool, const_code_size, const_name, const_signature, const_flags;
    struct vm_field pool_holder, klass_name, symbol_length, symbol_body;
    uint16_t const_method_size; /* The bytecode follows. */
    uint16_t pool_size;         /* The entries follow. */
    uint16_t heap_block_size;   /* The blob follows. */
    uint16_t pc_desc_size;
    uint16_t major_version; /* 8, 11, 17... */

    struct vm_field block_length, block_used;
    struct vm_field blob_name, blob_size, blob_frame_size, blob_frame_complete;
    struct vm_field blob_code_begin, blob_code_offset, blob_data_offset;
    struct vm_field blob_mutable_data, blob_relocation_size;
    struct vm_field nmethod_method, nmethod_compile_id, nmethod_level, nmethod_state;
    struct vm_field nmethod_deopt_begin, nmethod_deopt_offset;
    struct vm_field nmethod_deopt_mh_begin, nmethod_deopt_mh_offset, nmethod_orig_pc;
    struct vm_field nmethod_metadata_offset, nmethod_immutable_data;
    struct vm_field nmethod_scopes_begin, nmethod_scopes_offset;
    struct vm_field nmethod_pcs_offset, nmethod_dependencies_offset;
    struct vm_field pc_desc_offset, pc_desc_scope;
    struct vm_field thread_os_thread, os_thread_id, thread_poll_pc, thread_deopt_frames,
        deopt_frame_count;
    struct vm_field thread_pending_monitor;

    uint32_t heap_count;
    struct code_heap heaps[HOTSPOT_MAX_CODE_HEAPS];
};

/* The VM must be initialised. Fails, naming what is missing, on a JVM that the walker does not
 * know. */
MUST_CHECK bool hotspot_layout_read(struct vmstructs vm, struct hotspot_layout *layout,
                                    struct error *err);

/* Unsigned and of the field's own width. 0 when there is no such field. */
SIGNAL_SAFE static ALWAYS_INLINE uintptr_t vm_field_read(uintptr_t object, struct vm_field field) {
    uintptr_t at = object + field.offset;
    switch (field.size) {
    case 8:
        return peek_word(at);
    case 4:
        return peek_u32(at);
    case 2:
        return peek_u16(at);
    case 1:
        return peek_u8(at);
    default:
        return 0;
    }
}

#endif
