/* Recordings hold line numbers but not the names of source files, which other formats expect. */
#ifndef IJEN_EXPORT_SOURCE_FILE_H
#define IJEN_EXPORT_SOURCE_FILE_H

#include "model/model.h"

/* Where Java's convention puts the method: `java/util/Map.java` for one of `java.util.Map$Entry`.
 * "" for a frame that is not Java. */
const char *source_file_of(const struct method *method, struct arena *arena);

#endif
