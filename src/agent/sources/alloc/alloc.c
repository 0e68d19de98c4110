#include "agent/sources/source.h"

const struct source SOURCE_ALLOC = {.id = SOURCE_ID_ALLOC};
