/* Reads a frame from its name alone, as collapsed stacks and pprof give it. */
#ifndef IJEN_IMPORT_FRAME_TEXT_H
#define IJEN_IMPORT_FRAME_TEXT_H

#include "model/model.h"

/* `java/util/HashMap.get:556_[i]` is an inlined Java method at a line. What does not read as Java
 * is a native function of `library`, under the name as it stands. */
struct frame frame_text_parse(struct model *model, struct bytes name, bool may_be_java,
                              const char *library);

#endif
