/* The agent in a program that has no JVM.
 *
 * `ijen record -- COMMAND` preloads it, with an option string in ALONE_VARIABLE. Each process then
 * records itself to a file of its own, from before main, or from fork, until it ends or execs. It
 * takes no commands. Its threads have a table of descriptors of their own, since such programs
 * close and overwrite descriptors as they please.
 *
 * These functions are for the program's threads. They wait for some seconds at most, may be called
 * from a signal handler, leave errno alone, and do nothing in a process that is not recording. */
#ifndef IJEN_AGENT_ALONE_ALONE_H
#define IJEN_AGENT_ALONE_ALONE_H

#include "base/base.h"

/* Whether this very process is recording: false in a child of vfork. */
bool alone_is_recording(void);

/* Of the session thread, while alone_is_recording. */
int alone_thread_id(void);

/* Returns once the recording has done its housekeeping again. */
void alone_await_tick(void);

/* Returns once all that is recorded so far is in the file. */
void alone_before_exec(void);

/* Finishes the file, and ends the agent's threads. */
void alone_end(void);

/* The same, and children are left alone too: the program has made a JVM, which is recorded as one.
 */
void alone_yield_to_jvm(void);

#endif
