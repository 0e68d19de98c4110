#include "agent/sources/source.h"

const struct source SOURCE_EXCEPTIONS = {.id = SOURCE_ID_EXCEPTIONS};
