/* Where the hooks go: servers.c, routes.c and clients.c. */
#ifndef IJEN_AGENT_SOURCES_HTTP_ROWS_H
#define IJEN_AGENT_SOURCES_HTTP_ROWS_H

#include "agent/sources/http/libraries.h"

extern const struct probe_set TOMCAT_PROBES, JETTY_PROBES, SERVLET_PROBES, NETTY_PROBES,
    JDK_SERVER_PROBES;
extern const struct probe_set ROUTE_PROBES;
extern const struct probe_set JDK_CLIENT_PROBES, APACHE_PROBES, OKHTTP_PROBES;

#endif
