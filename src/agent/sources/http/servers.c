#include "agent/sources/http/rows.h"

#define COYOTE_ADAPTER "*/catalina/connector/CoyoteAdapter"
#define JETTY_CHANNEL "*/jetty/server/HttpChannel"
#define NETTY_DECODER "*/handler/codec/ByteToMessageDecoder"
#define JDK_SERVER "sun/net/httpserver/"

/* clang-format off */
#define BEGIN(hook, value) {hook, "(" OBJECT ")J", {value}}
#define LEAVE(hook) {hook, "(J)V", {HOOK_TOKEN}}
#define SERVED                                                                                     \
    {"served", "(J" OBJECT OBJECT THROWABLE ")V",                                                  \
     {HOOK_TOKEN, HOOK_ARGUMENT, HOOK_ARGUMENT + 1, HOOK_THROWN}}

const struct probe_set TOMCAT_PROBES = {
    .hook_class = "Tomcat",
    .rows = LIST(const struct probe,
        NEEDED(HTTP_TOMCAT, COYOTE_ADAPTER, "service", NULL,
               .entry = BEGIN("serve", HOOK_ARGUMENT), .exit = SERVED),
        NEEDED(HTTP_TOMCAT, COYOTE_ADAPTER, "asyncDispatch", NULL,
               .entry = BEGIN("resume", HOOK_ARGUMENT), .exit = SERVED),
        OPTIONAL(COYOTE_ADAPTER, "checkRecycled", NULL, .entry = ON("recycle", HOOK_ARGUMENT)),
        OPTIONAL("*/catalina/core/StandardHostValve", "throwable", NULL,
                 .entry = {"threw", "()V"}),
        /* That one is not called when the client has gone. */
        OPTIONAL("*/catalina/core/StandardWrapperValve", "exception", NULL,
                 .entry = {"threw", "()V"})),
};

const struct probe_set JETTY_PROBES = {
    .hook_class = "Jetty",
    .rows = LIST(const struct probe,
        OPTIONAL(JETTY_CHANNEL, "handleException", NULL, .entry = ON("threw", HOOK_THIS)),
        NEEDED(HTTP_JETTY, JETTY_CHANNEL, "handle", "()Z",
               .entry = BEGIN("handle", HOOK_THIS), .exit = LEAVE("handled")),
        NEEDED(HTTP_JETTY, JETTY_CHANNEL, "onCompleted", "()V",
               .entry = ON("complete", HOOK_THIS))),
};

const struct probe_set SERVLET_PROBES = {
    .hook_class = "Servlets",
    .rows = LIST(const struct probe,
        SHARED(HTTP_SERVLETS, "ja*/servlet/http/HttpServlet", "service", "(*/ServletRequest;*",
               .entry = BEGIN("serve", HOOK_ARGUMENT), .exit = SERVED)),
};

const struct probe_set NETTY_PROBES = {
    .hook_class = "Netty",
    .rows = LIST(const struct probe,
        SIGN_OF(HTTP_NETTY, "*/handler/codec/http/HttpRequestDecoder", "createMessage"),
        SHARED(HTTP_NETTY, NETTY_DECODER, "fireChannelRead", "(*/CodecOutputList;I)V",
               .entry = {"deliver", "(" OBJECT OBJECT "I)J",
                         {HOOK_ARGUMENT, HOOK_ARGUMENT + 1, HOOK_ARGUMENT + 2}},
               .exit = LEAVE("delivered")),
        SHARED(HTTP_NETTY, NETTY_DECODER, "channelInactive", NULL,
               .exit = ON("closed", HOOK_ARGUMENT)),
        SHARED(HTTP_NETTY, "*/handler/codec/http/HttpObjectEncoder", "encode",
               "(*Context;" OBJECT "*",
               .entry = {"encode", "(" OBJECT OBJECT ")V", {HOOK_ARGUMENT, HOOK_ARGUMENT + 1}})),
};

const struct probe_set JDK_SERVER_PROBES = {
    .hook_class = "JdkServer",
    .rows = LIST(const struct probe,
        SHARED(HTTP_JDK_SERVER, "com/" JDK_SERVER "Filter$Chain", "doFilter", NULL,
               .entry = BEGIN("filter", HOOK_ARGUMENT), .exit = LEAVE("filtered")),
        NEEDED(HTTP_JDK_SERVER, JDK_SERVER "ServerImpl", "addEvent", NULL,
               .entry = ON("finished", HOOK_ARGUMENT)),
        NEEDED(HTTP_JDK_SERVER, JDK_SERVER "HttpConnection", "close", "()V",
               .entry = ON("closed", HOOK_THIS)),
        OPTIONAL(JDK_SERVER "ServerImpl$Exchange", "reject", "(I" STRING "*",
                 .entry = {"reject", "(I" OBJECT ")V", {HOOK_ARGUMENT, HOOK_ARGUMENT + 1}})),
};
/* clang-format on */
