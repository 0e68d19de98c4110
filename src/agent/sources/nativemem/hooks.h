/* malloc and its family, and mmap and its own. */
#ifndef IJEN_AGENT_SOURCES_NATIVEMEM_HOOKS_H
#define IJEN_AGENT_SOURCES_NATIVEMEM_HOOKS_H

#include "symbols/library.h"

void nativemem_hooks_install(const struct library *jvm);

/* Libraries in which one of them leads to another allocator, or to another agent. */
uint32_t nativemem_hooks_foreign(void);

#endif
