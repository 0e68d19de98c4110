/* The stacks from which statements are run. Each is walked once; after that a call costs only its
 * fingerprint. A caller is a number other than 0, and 0 stands for no stack. */
#ifndef IJEN_AGENT_SOURCES_SQL_CALLERS_H
#define IJEN_AGENT_SOURCES_SQL_CALLERS_H

#include "agent/sources/source.h"

/* For the session thread, while the gate is closed. */
MUST_CHECK bool callers_open(const struct source_run *run, struct error *err);
void callers_close(void);
size_t callers_memory_bytes(void);

/* For a JNI method, inside the gate. */
uint64_t callers_identify(const struct thread_record *thread);

/* The rest is for the recorder's thread. */

bool callers_on_sample(struct sink *sink, const struct sample *sample);

enum caller_state {
    CALLER_KNOWN,
    CALLER_ON_ITS_WAY,
    CALLER_FORGOTTEN,
    CALLER_UNWANTED, /* By --filter. */
};

/* Lends the stack until callers_review. It may be NULL. */
enum caller_state callers_find(uint64_t caller, struct kept_stack **stack);

/* At the end of each flush: makes room. */
void callers_review(void);

#endif
