/* The boxes of a flame graph that are wide enough to draw. Frames that differ only in their kind
 * share a box, as on the page. */
#ifndef IJEN_EXPORT_FLAME_BOXES_H
#define IJEN_EXPORT_FLAME_BOXES_H

#include "export/flame_graph.h"

struct flame_box {
    struct frame frame; /* Of the kind that has most weight. Method 0 is the root. */
    uint32_t depth;
    double left, width; /* The root's width is 1. */
    double drift;       /* In a diff, for noise_between. */
    struct estimate sides[SIDE_COUNT];
};

struct flame_boxes {
    ARRAY(struct flame_box) all; /* The root first, and each box before its children. */
    uint32_t rows;
    bool is_partial; /* Some were too narrow. */
};

/* Children are placed widest first. In a diff, a width is the mean of the two sides. The caller
 * frees all.items. */
struct flame_boxes flame_boxes_of(const struct flame_graph *graph, double least_width);

#endif
