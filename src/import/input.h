/* From a path to chunks: folders, standard input, compression and the choice of a format. */
#ifndef IJEN_IMPORT_INPUT_H
#define IJEN_IMPORT_INPUT_H

#include "import/recording.h"

MUST_CHECK bool input_add_path(struct recording *recording, const char *path, struct error *err);

/* Appends the chunks in mapped JFR data of format 1 or 2, and warns of what lies between them. */
void input_add_chunks(struct recording *recording, const char *path, struct bytes file);

/* Whether a file that does not start as JFR has a chunk further on: only its start is damaged. */
bool input_has_later_chunk(struct bytes file);

#endif
