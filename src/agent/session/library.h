/* The agent as a file that the JVM has loaded. */
#ifndef IJEN_AGENT_SESSION_LIBRARY_H
#define IJEN_AGENT_SESSION_LIBRARY_H

/* Absolute, with links resolved. Any thread. */
const char *library_path(void);

/* The function of this name in another copy of the agent that was loaded before this one, or NULL.
 * Two copies must not both run: each would take the other's signals and socket. */
void *library_find_in_earlier_copy(const char *function);

#endif
