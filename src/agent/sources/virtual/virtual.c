#include "agent/sources/source.h"

const struct source SOURCE_VIRTUAL = {.id = SOURCE_ID_WALL};
