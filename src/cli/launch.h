/* `ijen record -- COMMAND`: runs a command with the agent in every JVM that it starts. */
#ifndef IJEN_CLI_LAUNCH_H
#define IJEN_CLI_LAUNCH_H

#include "schema/options.h"

/* Returns the command's exit status, or, if that is 0 and there is no profile, a failure. */
int launch_and_record(const struct options *options, char **command);

#endif
