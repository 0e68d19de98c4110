/* The calls before which a recording without a JVM has to be in its file: those that end or replace
 * the program without running its exit handlers, and those that would fail because of our
 * threads. */
#ifndef IJEN_AGENT_ALONE_ENDINGS_H
#define IJEN_AGENT_ALONE_ENDINGS_H

/* From the session thread. */
void endings_follow(void);

#endif
