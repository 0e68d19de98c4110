/* A sample starts with cold caches, and instructions are fetched one miss at a time. Keeping the
 * signal handler's code together lets it ask for all of it at once (cpu_signal.c). */
SECTIONS {
    .text.sampling : ALIGN(64) {
        HIDDEN(sampling_code_start = .);
        *cpu_signal.o(.text.cpu_signal_handle)
        *threads.o(.text.threads_current)
        *world.o(.text.world_current_thread)
        *vm/virtual.o(.text.virtual_current .text.virtual_on* .text.mounted_on*)
        *cpu.o(.text.cpu_on_signal*)
        *cpu_timer.o(.text.cpu_timer_next*)
        *perf_event.o(.text.perf_event_next* .text.perf_event_has_more*)
        *lanes.o(.text.lanes_prefetch .text.lanes_claim* .text.lane_*)
        *sites.o(.text.sites_are_crowded)
        *unwind/walk.o(.text .text.*)
        *unwind/step_interpreted.o(.text .text.*)
        *hotspot/method.o(.text .text.*)
        *sites.o(.text.sites_find .text.sites_prefetch .text.sites_intern*)
        *step_native.o(.text.step_native*)
        *step_generated.o(.text.step_generated* .text.take_exit* .text.leave_nmethod*)
        *exits.o(.text.arch_exits_of_nmethod* .text.paper_* .text.arch_follows_call .text.add_*
                 .text.arch_as_rule*)
        *calls.o(.text.arch_follows_call .text.arch_call_through_stub)
        *simulate.o(.text .text.*)
        *decode.o(.text .text.*)
        *hotspot/nmethod.o(.text .text.*)
        *hotspot/code_cache.o(.text.code_cache_find* .text.code_cache_heap_of*)
        *symbols/eh_frame.o(.text.eh_frame_look_up .text.frame_rule_make* .text.find_row* .text.run*)
        *symbols/library.o(.text.libraries_find*)
        *decode.o(.rodata .rodata.*)
        *simulate.o(.rodata .rodata.*)
        *eh_frame.o(.rodata .rodata.*)
        HIDDEN(sampling_code_end = .);
    }
    /* Between two requests the application pushes our pages out of the TLB, and in a virtual
     * machine each takes long to find again. So what every request and call runs has few pages. */
    .text.counting : {
        *http/http.o(.text.begin_from_bytes)
        *requests/hooks.o(.text.hook_text_read .text.begin .text.end)
        *requests/request.o(.text.enter .text.hold .text.book .text.add_sums .text.request_begin)
        *requests/request.o(.text.request_end .text.request_leave .text.request_charge)
        *requests/request.o(.text.request_add_noted .text.is_within_one* .text.settle_note*)
        *requests/slots.o(.text.slot_claim .text.slot_*lock .text.slot_free .text.slot_handle)
        *requests/places.o(.text.find .text.find_or_take .text.places_?et .text.places_*cover)
        *requests/folding.o(.text.begin* .text.folding_path)
        *requests/endpoints.o(.text.index_of .text.endpoint_at .text.endpoints_claim_of)
        *requests/endpoints.o(.text.endpoints_number)
        *requests/keeping.o(.text.keeping_draw)
        *sql/sql.o(.text.enter .text.called .text.fetched)
        *sql/calls.o(.text.calls_add .text.update .text.settle .text.add)
        *sql/sums.o(.text.sql_table_add)
        *sql/callers.o(.text.callers_identify)
        *base/map.o(.text.map_get)
        *vm/virtual.o(.text.virtual_current_id)
        *vm/vm.o(.text.vm_jvmti)
        *unwind/fingerprint.o(.text .text.*)
        *io/hooks.o(.text.on_read .text.on_write .text.on_writev)
        *io/call.o(.text.io_call_begin .text.io_call_end)
        *io/descriptors.o(.text.descriptor_get)
        *io/tally.o(.text.take_cell .text.tally_add)
        *lock/parks.o(.text.on_park .text.on_unpark .text.park_on .text.begin_wait)
        *lock/lock_class.o(.text.lock_class_blocker)
        *lock/monitors.o(.text.on_signal)
    }
} INSERT BEFORE .text;

/* The same goes for their variables. Those with a large table come last, with their small parts
 * first. */
SECTIONS {
    .bss.counting : ALIGN(4096) {
        *(.bss.gate_doors .bss.slots_are_used .bss.io_recording .bss.libraries_off .bss.real_*)
        *(.bss.waits_are_recorded .bss.waits_under_way)
        *requests/request.o(.bss.core)
        *requests/slots.o(.bss.pool)
        *requests/endpoints.o(.bss.tables)
        *requests/keeping.o(.bss.purses)
        *io/tally.o(.bss.tally)
        *io/descriptors.o(.bss.table .bss.age_mark)
        *sql/sql.o(.bss.sql)
        *sql/callers.o(.bss.callers)
        *sql/calls.o(.bss.tally)
        *vm/virtual.o(.bss.known)
        *vm/vm.o(.bss.vm)
        *vm/world.o(.bss.world)
    }
} INSERT BEFORE .bss;

/* The linker would export the bounds of peek_table too. */
VERSION {
    { global: Agent_*; Java_ijen_*; ijen_*; local: *; };
}
