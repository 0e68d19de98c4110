/* A capture: a walk_world, then for each walk a capture_walk, its site ids, and all that it read.
 */
#ifndef IJEN_TESTS_REPLAY_CAPTURE_H
#define IJEN_TESTS_REPLAY_CAPTURE_H

#include "unwind/walk.h"

enum { CAPTURE_MAX_IDS = 4096, CAPTURE_MAX_READS = 1 << 20 };

struct capture_walk {
    struct registers registers;
    struct walk_thread thread;
    uint32_t stub_count;
    uint32_t end;
    uint32_t id_count;
    uint32_t read_count;
};

struct capture_read {
    uint64_t address;
    uint64_t value;
    uint64_t size;
};

#endif
