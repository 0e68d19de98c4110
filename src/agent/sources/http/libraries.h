/* The libraries that the source knows, and whether each is what its probes expect. */
#ifndef IJEN_AGENT_SOURCES_HTTP_LIBRARIES_H
#define IJEN_AGENT_SOURCES_HTTP_LIBRARIES_H

#include "agent/probes/probes.h"
#include "agent/recorder/quality.h"

/* java/ijen/hooks/Http.java has the same. */
enum http_library {
    HTTP_TOMCAT,
    HTTP_JETTY,
    HTTP_NETTY,
    HTTP_JDK_SERVER,
    HTTP_SERVLETS,
    HTTP_SPRING,
    HTTP_JERSEY,
    HTTP_RESTEASY,
    HTTP_URL_CONNECTION,
    HTTP_JDK_CLIENT,
    HTTP_APACHE_4,
    HTTP_APACHE_5,
    HTTP_OKHTTP,
    HTTP_LIBRARY_COUNT
};

/* A bit for each that is switched off. The hooks read it. */
extern _Atomic uint32_t libraries_off;

/* For the session thread, before any probe is added. */
void libraries_reset(void);

/* Any thread. */
void libraries_meet(enum http_library library);

/* Any thread. The first reason is kept. */
void libraries_switch_off(enum http_library library, const char *why);

/* For the session thread: notes which have been met, and which switched off. */
void libraries_report(struct quality *quality, bool is_last);

/* The callbacks of a row whose id is its library. */
void libraries_on_outcome(struct probe_target target, int32_t id, const char *why_not);
void libraries_on_shared_outcome(struct probe_target target, int32_t id, const char *why_not);
bool libraries_on_sign(struct probe_target target, struct method_hooks *hooks);
void libraries_on_absent(const struct probe *probe, const struct class_file *file);

#define OBJECT "Ljava/lang/Object;"
#define STRING "Ljava/lang/String;"
#define THROWABLE "Ljava/lang/Throwable;"

/* Rows, whose last arguments are fields of struct method_hooks. A library cannot do without a
 * NEEDED one or a SHARED one, whose class does not show that it is in use; that of SIGN_OF does,
 * and gets no hook. Some versions have no method for an OPTIONAL one. */
/* clang-format off */
#define NEEDED(library, class, name, type, ...)                                                    \
    {class, false, name, type, {.id = (library), __VA_ARGS__},                                     \
     .on_outcome = libraries_on_outcome, .on_absent = libraries_on_absent}
#define SHARED(library, class, name, type, ...)                                                    \
    {class, false, name, type, {.id = (library), __VA_ARGS__},                                     \
     .on_outcome = libraries_on_shared_outcome, .on_absent = libraries_on_absent}
#define SIGN_OF(library, class, name)                                                              \
    {class, false, name, NULL, {.id = (library)}, .choose = libraries_on_sign}
#define OPTIONAL(class, name, type, ...) {class, false, name, type, {__VA_ARGS__}}

#define ON(hook, value) {hook, "(" OBJECT ")V", {value}}
/* clang-format on */

#endif
