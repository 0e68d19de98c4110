#include "agent/sources/source.h"

const struct source SOURCE_SQL = {.id = SOURCE_ID_SQL};
