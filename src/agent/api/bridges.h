/* The agent's side of ijen.jar's class IjenBridge, of which each class loader may have its own.
 *
 * The agent finds them, and not they the agent: so the jar needs to load no library, and to poll
 * nothing, for its spans to appear in a recording that was started from outside. */
#ifndef IJEN_AGENT_API_BRIDGES_H
#define IJEN_AGENT_API_BRIDGES_H

#include <stdbool.h>

/* Both are for any thread of the JVM. */

/* Binds the native methods of those that are loaded, and of later ones until the recording ends.
 * `for_good` is for when the jar has loaded a copy of the agent: those are never unloaded, and an
 * application that is deployed again must not bring one each time. */
void bridges_find(bool for_good);

/* Tells them all what api_is_open says. */
void bridges_tell_recording(void);

#endif
