#include "agent/sources/source.h"

const struct source SOURCE_HTTP = {.id = SOURCE_ID_HTTP};
