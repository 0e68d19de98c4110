#include "agent/sources/http/rows.h"

#define COYOTE_ADAPTER "*/catalina/connector/CoyoteAdapter"
#define JETTY_CHANNEL "*/jetty/server/HttpChannel"

/* clang-format off */
#define ON(hook, value) {hook, "(" OBJECT ")V", {value}}
#define BEGIN(hook, value) {hook, "(" OBJECT ")J", {value}}
#define TOMCAT_SERVED                                                                              \
    {"served", "(J" OBJECT OBJECT THROWABLE ")V",                                                  \
     {HOOK_TOKEN, HOOK_ARGUMENT, HOOK_ARGUMENT + 1, HOOK_THROWN}}

const struct probe_set TOMCAT_PROBES = {
    .hook_class = "Tomcat",
    .rows = LIST(const struct probe,
        NEEDED(HTTP_TOMCAT, COYOTE_ADAPTER, "service", NULL,
               .entry = BEGIN("serve", HOOK_ARGUMENT), .exit = TOMCAT_SERVED),
        NEEDED(HTTP_TOMCAT, COYOTE_ADAPTER, "asyncDispatch", NULL,
               .entry = BEGIN("resume", HOOK_ARGUMENT), .exit = TOMCAT_SERVED),
        OPTIONAL(COYOTE_ADAPTER, "checkRecycled", NULL, .entry = ON("recycle", HOOK_ARGUMENT)),
        OPTIONAL("*/catalina/core/StandardHostValve", "throwable", NULL,
                 .entry = {"threw", "()V"})),
};

const struct probe_set JETTY_PROBES = {
    .hook_class = "Jetty",
    .rows = LIST(const struct probe,
        OPTIONAL(JETTY_CHANNEL, "handleException", NULL, .entry = ON("threw", HOOK_THIS)),
        NEEDED(HTTP_JETTY, JETTY_CHANNEL, "handle", "()Z",
               .entry = BEGIN("handle", HOOK_THIS), .exit = {"handled", "(J)V", {HOOK_TOKEN}}),
        NEEDED(HTTP_JETTY, JETTY_CHANNEL, "onCompleted", "()V",
               .entry = ON("complete", HOOK_THIS))),
};
/* clang-format on */
