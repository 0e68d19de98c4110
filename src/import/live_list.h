/* Recorders list the live objects again and again, and only one list counts: the last. */
#ifndef IJEN_IMPORT_LIVE_LIST_H
#define IJEN_IMPORT_LIVE_LIST_H

#include "import/recording.h"

struct live_list {
    size_t chunk; /* Its index, plus 1; 0 when there is no list. */
    /* Of ijen's lists, whose events share one time. Another recorder's fills its chunk. */
    int64_t time_ns;
    int64_t span_ns; /* As in schema/events/live.h; -1 when it is not stated. */
};

/* The last before `to_ns`. Warns when that leaves out another recording's. */
MUST_CHECK bool live_list_find(struct recording *recording, int64_t to_ns, struct live_list *list,
                               struct error *err);

#endif
