#include "agent/sources/source.h"

const struct source SOURCE_LIVE = {.id = SOURCE_ID_LIVE};
