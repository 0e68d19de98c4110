/* Finds the secrets in environment variables, properties and command lines, by their names. */
#ifndef IJEN_BASE_SECRETS_H
#define IJEN_BASE_SECRETS_H

#include "base/buffer.h"

#define SECRETS_MARK "[redacted]"

/* Values known to be secret, which are then removed wherever they appear. Start from {0}. */
struct secrets {
    struct buffer known; /* Each is followed by a NUL. */
};

/* As DB_PASSWORD, apiKey and --token are. */
bool secrets_is_name(struct bytes name);

/* Learns from variables or arguments, each followed by a NUL. */
void secrets_learn(struct secrets *secrets, struct bytes words);

/* Replaces the secrets in free text: NAME=VALUE, --name VALUE, "name": "value", user:password@ in
 * a URL, and the known values. When memory runs out the text is left empty. */
void secrets_redact(const struct secrets *secrets, struct buffer *text);

/* What comes before the query or the path parameters of a URL in it: all of it if there are none.
 */
struct bytes secrets_before_query(const char *text);

void secrets_free(struct secrets *secrets);

#endif
