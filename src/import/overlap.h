/* Chunks that the input holds more than once. */
#ifndef IJEN_IMPORT_OVERLAP_H
#define IJEN_IMPORT_OVERLAP_H

#include "import/recording.h"

/* Different files that share a chunk are dumps of one recording, and only the largest keeps it.
 * Repeats within a file, and files that are alike, stay and add up. Warns of either. */
void overlap_settle(struct recording *recording);

#endif
