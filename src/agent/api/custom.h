/* The application's own event types, and their events. */
#ifndef IJEN_AGENT_API_CUSTOM_H
#define IJEN_AGENT_API_CUSTOM_H

#include "agent/sources/source.h"

enum { CUSTOM_MAX_FIELDS = 16, CUSTOM_NAME_BYTES = 128 };

/* It lasts as long as the process. */
struct ijen_event_type;

/* These three are for any thread, at any time. `fields` is as ijen.h describes it. The same words
 * give the same type again. */
MUST_CHECK const struct ijen_event_type *custom_define(const char *name, const char *fields,
                                                       struct error *err);
size_t custom_field_count(const struct ijen_event_type *type);
void custom_emit(const struct ijen_event_type *type, const union event_value *values,
                 bool is_from_java);

/* For the source. */
MUST_CHECK bool custom_start(const struct source_run *run, struct error *err);
bool custom_take(struct sink *sink, const struct sample *sample);
void custom_flush(struct sink *sink);
void custom_release(void);

#endif
