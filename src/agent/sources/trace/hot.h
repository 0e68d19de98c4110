/* For `--trace auto`: finds the application's own methods that most CPU samples pass through. */
#ifndef IJEN_AGENT_SOURCES_TRACE_HOT_H
#define IJEN_AGENT_SOURCES_TRACE_HOT_H

#include "agent/recorder/lanes.h"

/* For the session thread, before and after all else. */
void hot_begin(void);
void hot_end(void);

/* For the recorder's thread. */
void hot_add_sample(const struct sample *sample);

/* For the session thread. Once it has seen enough it makes its choice, and returns how many methods
 * that has; at all other times 0. */
size_t hot_choose(void);

/* Any thread. Names have slashes. False until the choice is made. */
bool hot_has_class(struct bytes owner);
bool hot_has_method(struct bytes owner, struct bytes name);

#endif
