/* Keeps lists of threads short when there are thousands of virtual ones. The first few of a family
 * (schema/virtual_name.h) stay themselves, and the rest become one thread with the family's name.
 */
#ifndef IJEN_QUERY_FAMILIES_H
#define IJEN_QUERY_FAMILIES_H

#include "model/model.h"

/* Start from {0}. */
struct families {
    ARRAY(uint32_t) shown;   /* By thread. */
    ARRAY(uint32_t) members; /* By the thread that stands for the family. */
};

/* The thread to show for this one, which may be 0. Always the same for the same thread. */
uint32_t families_fold(struct families *families, struct model *model, uint32_t thread);

void families_free(struct families *families);

#endif
