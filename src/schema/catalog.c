#include "schema/catalog.h"

const struct source_description *const CATALOG[SOURCE_ID_COUNT] = {
    [SOURCE_ID_CPU] = &CPU_DESCRIPTION,
    [SOURCE_ID_WALL] = &WALL_DESCRIPTION,
    [SOURCE_ID_ALLOC] = &ALLOC_DESCRIPTION,
    [SOURCE_ID_LIVE] = &LIVE_DESCRIPTION,
    [SOURCE_ID_LOCK] = &LOCK_DESCRIPTION,
    [SOURCE_ID_IO] = &IO_DESCRIPTION,
    [SOURCE_ID_EXCEPTIONS] = &EXCEPTIONS_DESCRIPTION,
    [SOURCE_ID_NATIVEMEM] = &NATIVEMEM_DESCRIPTION,
    [SOURCE_ID_JVM] = &JVM_DESCRIPTION,
    [SOURCE_ID_TRACE] = &TRACE_DESCRIPTION,
    [SOURCE_ID_HTTP] = &HTTP_DESCRIPTION,
    [SOURCE_ID_SQL] = &SQL_DESCRIPTION,
    [SOURCE_ID_REQUEST] = &REQUEST_DESCRIPTION,
};

enum source_id catalog_find(const char *name) {
    enum source_id id = 0;
    while (id < SOURCE_ID_COUNT && strcmp(CATALOG[id]->name, name) != 0)
        id++;
    return id;
}
