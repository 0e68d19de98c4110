#include "agent/sources/source.h"

const struct source SOURCE_LOCK = {.id = SOURCE_ID_LOCK};
