/* How a JVM was launched: its name, and the flags that decide whether it can be attached to.
 *
 * They are read from outside, because asking the JVM takes a signal, and a JVM that forbids
 * attaching answers that with a thread dump in the application's output. */
#ifndef IJEN_ATTACH_LAUNCH_LINE_H
#define IJEN_ATTACH_LAUNCH_LINE_H

#include "base/base.h"

#include <sys/types.h>

struct launch_line {
    /* The main class, module or jar, never its arguments, which may be secret. May be empty. */
    char name[512];
    bool attach_disabled;
    bool agent_loading_disabled;
    bool recorder_disabled;     /* -XX:-FlightRecorder */
    bool makes_every_exception; /* None is ready-made, however hot the code that throws it. */
    bool signals_reduced;       /* -Xrs: SIGQUIT would end it. */
};

/* Looks wherever the JVM looked: the environment, the command line, and the files they name.
 * `perfdata` may be empty. */
struct launch_line launch_line_read(pid_t pid, struct bytes perfdata);

#endif
