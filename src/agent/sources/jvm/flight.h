/* Sets the JDK's recorder up, and runs a recording of ours in it, whose events reach chunks.h
 * through outlet.h. Any thread of the JVM. */
#ifndef IJEN_AGENT_SOURCES_JVM_FLIGHT_H
#define IJEN_AGENT_SOURCES_JVM_FLIGHT_H

#include "schema/plan.h"

/* Sets the JDK's recorder up, which takes some tenths of a second the first time. */
MUST_CHECK bool flight_prepare(struct error *err);

MUST_CHECK bool flight_start(const struct plan *plan, struct error *err);

/* The first start is slow too. This gets it over with, and keeps nothing. */
void flight_warm_up(const struct plan *plan);

enum flight_need {
    FLIGHT_ROUTINE, /* Call it a few times a second. */
    FLIGHT_ALL,     /* Everything so far is wanted. */
    FLIGHT_FACTS,   /* What the JDK tells as a chunk begins is wanted again. */
};

/* False, with the reason, while no events can be had. */
MUST_CHECK bool flight_collect(enum flight_need need, struct error *err);

void flight_disable(const char *event);

/* Harmless when it was not started. */
void flight_stop(void);

#endif
