#include "views/view.h"

#include "base/pattern.h"
#include "views/core.h"
#include "views/sites.h"

const struct view *const VIEWS[] = {
    &view_methods,    &view_lines,  &view_tree,      &view_sites, &view_threads,
    &view_alloc,      &view_live,   &view_nativemem, &view_locks, &view_io,
    &view_exceptions, &view_events, &view_quality,   NULL,
};

const struct view *view_named(const char *name, struct error *err) {
    struct suggestion suggestion = {.word = name};
    for (const struct view *const *view = VIEWS; *view; view++) {
        if (strcmp((*view)->name, name) == 0)
            return *view;
        suggestion_offer(&suggestion, (*view)->name);
    }
    error_set(err, ERR_USAGE, "unknown view '%s'; ", name);
    if (suggestion.best)
        error_append(err, "did you mean '%s'?", suggestion.best);
    else
        error_append(err, "`ijen view` lists the views");
    return NULL;
}
