/* What virtual threads are called. Most have no name, and many that do differ only in a number. */
#ifndef IJEN_SCHEMA_VIRTUAL_NAME_H
#define IJEN_SCHEMA_VIRTUAL_NAME_H

#include "base/buffer.h"

/* Up to this many virtual threads are told apart: by the sampler, and in one family by a reader. */
enum { VIRTUAL_FEW = 64 };

/* Appends the name, or for none "VirtualThread#31". An id that is not positive gives the family. */
void virtual_name_append(struct buffer *out, const char *name, int64_t java_id);

/* Makes a name that of its family, in place: "handler-17" becomes "handler-*". */
void virtual_name_to_family(char *name);

#endif
