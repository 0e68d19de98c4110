#include "agent/sources/source.h"

const struct source SOURCE_JVM = {.id = SOURCE_ID_JVM};
