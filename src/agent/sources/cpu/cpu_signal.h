/* The signal that CPU timers send, and the gate that lets a recording end safely under it. */
#ifndef IJEN_AGENT_SOURCES_CPU_SIGNAL_H
#define IJEN_AGENT_SOURCES_CPU_SIGNAL_H

#include "base/error.h"

#include <signal.h>
#include <ucontext.h>

/* Takes a signal that nobody else handles. The handler stays for the life of the process, as a
 * signal can arrive after its timer is gone. Returns its number, or 0. */
MUST_CHECK int cpu_signal_claim(struct error *err);

/* 0 when other code has replaced our handler since. */
SIGNAL_SAFE int cpu_signal_number(void);

enum { CPU_SIGNAL_HOT_LINES = 8 };

/* `hot_lines` is memory that every sample needs, to be fetched ahead. */
void cpu_signal_open(const void *const hot_lines[CPU_SIGNAL_HOT_LINES]);

/* Returns once no thread is inside cpu_on_signal. */
void cpu_signal_close(void);

/* Defined by the cpu source. Called while the gate is open, with errno saved and with faults
 * unblocked. */
SIGNAL_SAFE void cpu_on_signal(const siginfo_t *info, const ucontext_t *context);

#endif
