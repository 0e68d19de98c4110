#include "agent/sources/source.h"

const struct source SOURCE_IO = {.id = SOURCE_ID_IO};
