#include "agent/sources/alloc/points.h"

#include "base/random.h"

static void begin_stretch(struct points *points, uint64_t start, uint64_t interval) {
    points->stretch_bytes = interval;
    points->stretch_end = start + interval;
    points->next = start + random_next(&points->random) % interval;
}

/* The weight of the points before `end`. */
static uint64_t pass_points(struct points *points, uint64_t end, uint64_t interval) {
    uint64_t weight = 0;
    while (points->next < end) {
        uint64_t left = end > points->stretch_end ? end - points->stretch_end : 0;
        uint64_t whole_stretches = left - left % interval;
        weight += points->stretch_bytes + whole_stretches;
        begin_stretch(points, points->stretch_end + whole_stretches, interval);
    }
    return weight;
}

struct points_hit points_pass(struct points *points, uint64_t start, uint64_t size,
                              uint64_t interval) {
    struct points_hit hit = {0};
    /* The stream goes back when a native thread attaches to the JVM again. */
    if (!points->stretch_bytes || start < points->seen) {
        hit.missed_bytes = points->seen && start > points->seen ? start - points->seen : 0;
        hit.is_first = true;
        begin_stretch(points, start, interval);
    } else {
        hit.missed_bytes = pass_points(points, start, interval);
    }
    /* An object that cannot be missed needs no estimate. */
    bool is_certain = size >= 2 * max_u64(points->stretch_bytes, interval);
    hit.bytes = pass_points(points, start + size, interval);
    hit.bytes = is_certain && hit.bytes ? size : hit.bytes;
    points->seen = start + size;
    return hit;
}
