/* JMS listeners that are lambdas or method references. Their classes are hidden and cannot be
 * changed, so the probe goes on the one method that such a class calls. */
#ifndef IJEN_AGENT_SOURCES_OPERATIONS_LISTENERS_H
#define IJEN_AGENT_SOURCES_OPERATIONS_LISTENERS_H

#include "agent/probes/probes.h"

/* For the session thread, as a recording begins. */
void listeners_find_loaded(void);

/* For the thread that hands a listener to a consumer. Returns once its method has the probe. */
void listeners_follow(jclass listener);

/* Whether methods were found since the last call. */
bool listeners_take_news(void);

/* For a row of probes whose entry hook takes the message. */
bool listeners_want_class(const char *name);
bool listeners_choose(struct probe_target target, struct method_hooks *hooks);

#endif
