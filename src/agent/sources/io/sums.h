/* From sums of calls to events, within the source's share of the file.
 *
 * Thinning by weight would lose the count of calls that are many but quick, or rare. So the file is
 * kept small by summing more: first over threads, of which one, drawn by its time, stands for all;
 * then over as much as ten seconds; then over stacks, in the same way as over threads. Only what
 * still does not fit is thinned.
 *
 * The recorder's thread only, but for creating and destroying. */
#ifndef IJEN_AGENT_SOURCES_IO_SUMS_H
#define IJEN_AGENT_SOURCES_IO_SUMS_H

#include "agent/sources/io/call.h"
#include "agent/sources/source.h"

struct io_sums {
    int64_t first_ns; /* 0 when it is empty. */
    int64_t ops;
    int64_t bytes;
    int64_t time_ns;
};

SIGNAL_SAFE static inline void io_sums_add(struct io_sums *to, const struct io_sums *more) {
    to->first_ns = to->first_ns && to->first_ns < more->first_ns ? to->first_ns : more->first_ns;
    to->ops += more->ops;
    to->bytes += more->bytes;
    to->time_ns += more->time_ns;
}

/* Rises by one with each factor of 8. */
SIGNAL_SAFE static inline uint64_t io_magnitude(int64_t value) {
    return (uint64_t)(63 - __builtin_clzll((uint64_t)value | 1)) / 3;
}

/* The same for calls that may stand for each other. */
SIGNAL_SAFE static inline uint64_t io_likeness(uint32_t target, enum io_op op, int64_t ops,
                                               int64_t bytes, int64_t time_ns) {
    return (uint64_t)target << 32 | (uint64_t)op << 24 | io_magnitude(bytes) << 16 |
           io_magnitude(time_ns / 512) << 8 | (ops > 0);
}

struct io_origin {
    struct kept_stack *stack;
    struct thread_record *thread;
    uint64_t context;
    uint32_t target; /* 0 for I/O that is not the application's, or that --filter leaves out. */
    enum io_op op;
    struct virtual_thread virtual_thread;
};

MUST_CHECK bool sums_create(const struct source_run *run, struct error *err);
void sums_destroy(void);
size_t sums_memory_bytes(void);

/* The caller releases its stack. */
struct io_origin sums_origin(struct sink *sink, const struct sample *sample, uint32_t target,
                             enum io_op op);

/* An origin that is kept must pass through this at the end of each flush. */
void sums_forget_ended_thread(struct io_origin *origin);

void sums_add(struct sink *sink, const struct io_origin *origin, const struct io_sums *sums);
void sums_write_single(struct sink *sink, const struct io_origin *origin,
                       const struct io_sums *sums);
void sums_flush(struct sink *sink, enum flush_kind kind);

#endif
