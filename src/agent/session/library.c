#include "agent/session/library.h"

#include "base/base.h"
#include "os/file.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static char resolved_path[PATH_MAX];

static const char *loaded_name(void) {
    Dl_info library;
    return dladdr(resolved_path, &library) ? library.dli_fname : "";
}

static void resolve_path(void) {
    if (!realpath(loaded_name(), resolved_path))
        snprintf(resolved_path, sizeof resolved_path, "%s", loaded_name());
}

const char *library_path(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, resolve_path);
    return resolved_path;
}

struct search {
    const char *own_name;
    char earlier_name[PATH_MAX];
};

/* Libraries are visited in the order they were loaded. */
static int visit_library(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    if (strcmp(library->dlpi_name, search->own_name) == 0)
        return 1;
    if (!text_starts_with(file_base_name(library->dlpi_name), "libijen"))
        return 0;
    snprintf(search->earlier_name, sizeof search->earlier_name, "%s", library->dlpi_name);
    return 1;
}

void *library_find_in_earlier_copy(const char *function) {
    struct search search = {.own_name = loaded_name()};
    dl_iterate_phdr(visit_library, &search);
    void *copy =
        search.earlier_name[0] ? dlopen(search.earlier_name, RTLD_NOW | RTLD_NOLOAD) : NULL;
    return copy ? dlsym(copy, function) : NULL;
}
