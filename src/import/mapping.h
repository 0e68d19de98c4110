/* Files as bytes in memory, at no lasting cost in memory. */
#ifndef IJEN_IMPORT_MAPPING_H
#define IJEN_IMPORT_MAPPING_H

#include "import/recording.h"

#include <stdio.h>

/* Maps the whole file until the recording closes. The descriptor may then be closed. */
MUST_CHECK bool mapping_add(struct recording *recording, int fd, struct bytes *out,
                            struct error *err);

/* Gives back the pages of mapped bytes, which count as resident until then. They stay readable. */
void mapping_drop_pages(struct bytes bytes);

/* A nameless temporary file in $TMPDIR or /tmp. */
MUST_CHECK FILE *mapping_spool(struct error *err);

/* Words the error of a failed write to a spool. Returns false. */
bool mapping_refuse_spool(struct error *err);

/* Maps what was written to a spool, and closes it either way. */
MUST_CHECK bool mapping_add_spool(struct recording *recording, FILE *spool, struct bytes *out,
                                  struct error *err);

#endif
