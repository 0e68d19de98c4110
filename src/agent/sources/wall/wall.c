#include "agent/sources/source.h"

const struct source SOURCE_WALL = {.id = SOURCE_ID_WALL};
