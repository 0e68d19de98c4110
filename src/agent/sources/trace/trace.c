#include "agent/sources/source.h"

const struct source SOURCE_TRACE = {.id = SOURCE_ID_TRACE};
