/* A sample starts with cold caches, and instructions are fetched one miss at a time. Keeping the
 * signal handler's code together lets it ask for all of it at once (cpu_signal.c). */
SECTIONS {
    .text.sampling : ALIGN(64) {
        HIDDEN(sampling_code_start = .);
        *cpu_signal.o(.text.cpu_signal_handle)
        *threads.o(.text.threads_current)
        *cpu.o(.text.cpu_on_signal*)
        *cpu_timer.o(.text.cpu_timer_next*)
        *perf_event.o(.text.perf_event_next* .text.perf_event_has_more*)
        *lanes.o(.text.lanes_prefetch .text.lanes_claim* .text.lane_*)
        *world.o(.text.world_current_thread)
        *vm/virtual.o(.text.virtual_current .text.virtual_on* .text.mounted_on*)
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
} INSERT BEFORE .text;

/* The linker would export the bounds of peek_table too. */
VERSION {
    { global: Agent_*; Java_ijen_*; ijen_*; local: *; };
}
