/* Makes compiled code say which inlined method each instruction belongs to.
 *
 * By default HotSpot describes only safepoints, and a small method inlined in a counted loop has
 * none: it vanishes from a profile. The flag DebugNonSafepoints cures that for later compilations
 * only, so on attach the code that is already there has to be compiled again.
 *
 * Redefining the application's classes would do it, but a frame that is running then stays on the
 * old version, interpreted, for as long as it lives: an endless loop never recovers. Instead we
 * redefine a class of our own while HotSpot believes that it has not recorded which code depends on
 * which class. It then discards all compiled code (VM_RedefineClasses::flush_dependent_code), and
 * running loops are compiled again like any other. */
#ifndef IJEN_AGENT_VM_PRECISION_H
#define IJEN_AGENT_VM_PRECISION_H

#include "unwind/walk.h"

enum precision_state {
    PRECISION_EXACT,       /* No code without the information can run. */
    PRECISION_RECOMPILING, /* Likewise, since just now: the JVM is warming up again. */
    PRECISION_COARSE,      /* Older code stays, and world->coarse_compile_id marks it. */
};

struct precision {
    enum precision_state state;
    const char *why_coarse;
    uint32_t discarded_methods;
    int64_t pause_ns; /* An upper bound on how long Java threads were stopped. */
};

/* From Agent_OnLoad, before anything is compiled. */
void precision_at_launch(void);

/* From a thread of the JVM. With `gentle` it only sets the flag. */
struct precision precision_improve(struct walk_world *world, bool gentle);

/* Before JDK 22, the first redefinition of any class after an attach discards all compiled code. */
struct precision_risk {
    uint32_t discarded_methods; /* 0 when that is past. */
    const char *harm;           /* NULL when the JVM would recover. */
    bool only_for_loops;        /* It would, but for a loop that is running now. */
};

struct precision_risk precision_risk_of_redefining(const struct walk_world *world);
void precision_note_redefinition(void);

/* Has all code compiled again, unless the JVM would not recover. */
void precision_discard_if_safe(const struct walk_world *world);

/* Waits until the compilers have nearly stopped. False when they have not within the limit. */
bool precision_await_compilers(const struct walk_world *world, int64_t limit_ns);

#endif
