/* The JDK's settings files (.jfc). */
#ifndef IJEN_CLI_JFC_H
#define IJEN_CLI_JFC_H

#include "base/buffer.h"
#include "base/error.h"

/* Appends what the file says as an option string. Its values are checked when that is used. */
MUST_CHECK bool jfc_read(const char *path, struct buffer *text, struct error *err);

#endif
