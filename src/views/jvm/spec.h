/* A view over the JVM's own events, as data: which events, and how each column is made of them.
 * A new view is one row of a table in gc.c, runtime.c, threads.c or environment.c.
 *
 * Events with equal KEY columns share a row. Rows never mix two JVMs, whose ids and counters have
 * nothing to do with each other; a last column, `jvm`, says whose each is. */
#ifndef IJEN_VIEWS_JVM_SPEC_H
#define IJEN_VIEWS_JVM_SPEC_H

#include "query/events.h"
#include "views/view.h"

enum { JVM_MAX_MEASURES = 32 };

enum reduction {
    LAST, /* By time, as is FIRST. */
    FIRST,
    KEY,
    COUNT, /* These two are 0 only if the JVM recorded some such event, and else null. */
    SUM,
    MEAN,
    LEAST,
    MOST,
    MEDIAN,
    P99,
    GROWTH,  /* Of a counter, from its first reading to its last; null with only one. */
    LIST_OF, /* Distinct texts, joined. */
    FORMULA, /* `field` names earlier columns, or "elapsed": the JVM's selected time. */
};

/* One column. When the next has the same name, it fills in the rows that this one leaves null. */
struct measure {
    const char *name; /* One that starts with `_` is not shown. */
    /* A negative number is the JVM's mark for "no limit" or "unknown" and gives null, except under
     * COLUMN_TEXT, where a number keeps its field's own unit. */
    enum column_type type;
    enum reduction reduction;
    /* A path, or several joined by one of + - / or by |, which takes the first that is there. */
    const char *field;
    const char *events; /* Of the view's, those that count here. NULL for the first of them. */
    const char *when;   /* "path=text": only such events count. */
    struct cell (*read)(struct event *event, struct names *names); /* In place of `field`. */
    enum column_audience audience;
};

enum grouping {
    BY_KEYS,
    EACH_EVENT,
    /* By keys, such as a collection's id. An event of the first type decides whether the row is
     * selected, and the others only describe it. */
    JOINED,
    FACTS, /* By keys. They hold for the whole recording, so the selection does not apply. */
};

struct jvm_view {
    struct view view; /* Its `build` is jvm_view_build. */
    /* Types, the JDK's without their "jdk.", between spaces; `*` stands for any run of characters.
     * In a measure, "*" thus means all of the view's. A KEY applies to all. */
    const char *events;
    struct {
        const struct measure *items;
        size_t count;
    } measures;
    enum grouping grouping;
    const char *order; /* A column; descending after a minus sign. */
    enum shape shape;
    bool is_upright;
    const char *caveat;    /* Follows the summary in the title. */
    const char *condition; /* For the first type to be recorded, besides being enabled. */
};

/* For a `read`: texts must be interned, because keys compare them by address. */
static inline struct cell text_cell_in(struct names *names, const char *text) {
    return cell_text(names_text(names, names_intern(names, bytes_of(text))));
}

#define OVER_THRESHOLD "for those that last longer than its #threshold"
#define RECORDED "only those that were recorded"

#define MEASURES(...) LIST(const struct measure, __VA_ARGS__)

bool jvm_view_build(const struct view_request *request, struct table *table, struct error *err);

/* Each ends with a NULL name. The report shows the first of GC_VIEWS and of RESOURCE_VIEWS. */
extern const struct jvm_view GC_VIEWS[], RUNTIME_VIEWS[], THREAD_VIEWS[], RESOURCE_VIEWS[],
    ENVIRONMENT_VIEWS[];

#endif
