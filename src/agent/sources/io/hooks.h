/* The C library's functions that do I/O, and those that change what a descriptor means. */
#ifndef IJEN_AGENT_SOURCES_IO_HOOKS_H
#define IJEN_AGENT_SOURCES_IO_HOOKS_H

#include "base/base.h"

void io_hooks_install(void);

/* Libraries in which somebody else has redirected one of them. */
uint32_t io_hooks_foreign(void);

#endif
