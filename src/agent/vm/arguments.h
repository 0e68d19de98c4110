/* What the JVM was started with. */
#ifndef IJEN_AGENT_VM_ARGUMENTS_H
#define IJEN_AGENT_VM_ARGUMENTS_H

#include "base/secrets.h"

/* Appends the JVM's options, from wherever they came, each followed by a NUL. */
void arguments_of_jvm(struct buffer *words);

/* Whether one of them holds this text. */
bool arguments_mention(const char *text);

/* Whether the JVM has finished starting, and so has acted on all of them. True when that cannot be
 * told and the agents have been started. */
bool arguments_are_applied(void);

/* From the options, the command line and the environment. */
void arguments_learn_secrets(struct secrets *secrets);

#endif
