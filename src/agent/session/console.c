#include "agent/session/console.h"

#include "os/file.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void console_say(const char *format, ...) {
    char line[2048] = "ijen: ";
    size_t size = strlen(line);
    va_list args;
    va_start(args, format);
    vsnprintf(line + size, sizeof line - size, format, args);
    va_end(args);
    size = strlen(line);
    line[size++] = '\n';
    if (!file_write_all(STDERR_FILENO, (struct bytes){(const uint8_t *)line, size}))
        return; /* There is nowhere left to say so. */
}
