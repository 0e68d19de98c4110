/* Answers "where is this native function's caller?" from the .eh_frame that is already mapped, so
 * nothing is parsed or copied up front. The format is DWARF call frame information with the
 * changes in the Linux Standard Base, chapter "Exception Frames". */
#ifndef IJEN_SYMBOLS_EH_FRAME_H
#define IJEN_SYMBOLS_EH_FRAME_H

#include "base/base.h"

/* The caller's stack pointer is ours, or our frame pointer, plus sp_offset. The return address is
 * the word below it. */
struct frame_rule {
    int32_t sp_offset;
    int16_t
        fp_offset; /* Where the caller's frame pointer is, from its stack pointer. 0: as ours. */
    bool from_fp;
};

enum eh_frame_answer {
    EH_FRAME_UNKNOWN, /* No entry, or one that needs more than a frame_rule can say. */
    EH_FRAME_RULE,
    EH_FRAME_ROOT,   /* The thread starts here. */
    EH_FRAME_SIGNAL, /* A signal handler returns here; a ucontext_t lies at the stack pointer. */
};

struct eh_frame_result {
    enum eh_frame_answer answer;
    struct frame_rule rule;
    uintptr_t function; /* Where the function starts, or 0 when no entry covers the address. */
};

enum { EH_FRAME_SLICES = 8192 };

/* Narrows the search in one big library, where it would take a dozen cache misses. */
struct eh_frame_index {
    uintptr_t table;
    uintptr_t start;
    uintptr_t common; /* The common entry that most functions share. */
    unsigned shift;
    uint32_t rows[EH_FRAME_SLICES + 1]; /* The table's row for the first address of each slice. */
};

void eh_frame_index_build(struct eh_frame_index *index, uintptr_t table, uintptr_t start,
                          uintptr_t end);

/* `table` is the library's .eh_frame_hdr; the index may be another's. For a return address, pass
 * the address less one. */
SIGNAL_SAFE struct eh_frame_result
eh_frame_look_up(uintptr_t table, const struct eh_frame_index *index, uintptr_t address);

#endif
