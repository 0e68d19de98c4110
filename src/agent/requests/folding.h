/* Makes names of endpoints, which tell nothing of one user and are few. */
#ifndef IJEN_AGENT_REQUESTS_FOLDING_H
#define IJEN_AGENT_REQUESTS_FOLDING_H

#include "base/base.h"

enum { ENDPOINT_NAME_BYTES = 160 };

#define FOLDED_SEGMENT "{id}"

/* "GET /users/{id}", from a path or a whole URL. The host, the query, the fragment and path
 * parameters are left out. `method` may be NULL. A name that is too long ends in "...". */
void folding_path(const char *method, const char *path, char out[ENDPOINT_NAME_BYTES]);

/* The same with the text as it is, but for control characters. */
void folding_literal(const char *method, const char *text, char out[ENDPOINT_NAME_BYTES]);

#endif
