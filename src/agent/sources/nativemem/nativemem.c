#include "agent/sources/source.h"

const struct source SOURCE_NATIVEMEM = {.id = SOURCE_ID_NATIVEMEM};
