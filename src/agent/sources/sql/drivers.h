/* Where the hooks of java/ijen/hooks/Jdbc.java go, and what became of them. */
#ifndef IJEN_AGENT_SOURCES_SQL_DRIVERS_H
#define IJEN_AGENT_SOURCES_SQL_DRIVERS_H

#include "agent/probes/probes.h"
#include "agent/recorder/quality.h"

extern const struct probe_set JDBC_PROBES;

/* For the session thread, before the probes are added. What goes wrong is noted there. */
void drivers_prepare(struct quality *quality);

/* For the session thread, at the stop: notes the classes that the rows have missed. */
void drivers_review(void);

/* The enum sql_dialect of all the drivers that have been met. Any thread. */
unsigned drivers_dialects(void);

#endif
