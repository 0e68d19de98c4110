/* An event with all its fields, for people. */
#ifndef IJEN_EXPORT_EVENT_TEXT_H
#define IJEN_EXPORT_EVENT_TEXT_H

#include "export/terminal.h"
#include "jfr/read/value.h"

/* Shows at most `frames` of each stack trace. Fails as event_walk_enter does. */
MUST_CHECK bool event_text_write(const struct terminal *terminal, struct jfr_value event,
                                 size_t frames, struct error *err);

#endif
