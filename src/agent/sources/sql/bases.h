/* Classes that have JDBC's methods and leave the interface to a subclass, so that no row for
 * subtypes finds them. A few are known from the start, and more are found among the loaded classes.
 * They are remembered for the life of the JVM. */
#ifndef IJEN_AGENT_SOURCES_SQL_BASES_H
#define IJEN_AGENT_SOURCES_SQL_BASES_H

#include "base/base.h"

/* For a row's wants_class. Any thread. */
bool bases_of_statement(const char *name);
bool bases_of_result(const char *name);
bool bases_of_connection(const char *name);
bool bases_of_source(const char *name);

/* For the session thread. `on_new`, which may be NULL, gets each that was not known. */
void bases_find(void (*on_new)(const char *name));

#endif
