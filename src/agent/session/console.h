/* The JVM's standard error, for what no `ijen` is there to hear. Standard output belongs to the
 * application, and so do the stdio buffers. */
#ifndef IJEN_AGENT_SESSION_CONSOLE_H
#define IJEN_AGENT_SESSION_CONSOLE_H

#include "base/base.h"

/* Any thread. Writes "ijen: ", the text and a newline. */
PRINTF_LIKE(1, 2) void console_say(const char *format, ...);

#endif
