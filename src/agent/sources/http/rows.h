/* Where the hooks go: servers.c, routes.c and clients.c. */
#ifndef IJEN_AGENT_SOURCES_HTTP_ROWS_H
#define IJEN_AGENT_SOURCES_HTTP_ROWS_H

#include "agent/sources/http/libraries.h"

extern const struct probe_set TOMCAT_PROBES, JETTY_PROBES;

#endif
