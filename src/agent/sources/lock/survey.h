/* The waits that no hook sees begin or end: those from before the recording, those that outlast it,
 * and deadlocks. For the session thread, while the gate is open. */
#ifndef IJEN_AGENT_SOURCES_LOCK_SURVEY_H
#define IJEN_AGENT_SOURCES_LOCK_SURVEY_H

#include "agent/sources/source.h"

/* Once the hooks are in. Without `has_park_hooks`, parks are looked at only for deadlocks. */
void survey_begin(const struct walk_world *world, bool has_park_hooks);

void survey_tick(void);

/* Records every wait that is under way, as far as it has come, and every deadlock. */
void survey_record_all(void);

void survey_free(void);

#endif
