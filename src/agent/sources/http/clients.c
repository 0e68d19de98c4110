#include "agent/sources/http/rows.h"

#define URL_CONNECTION "sun/net/www/protocol/http/HttpURLConnection"
#define APACHE_4 "*/http/impl/client/"
#define APACHE_5 "*/client5/http/impl/"
#define ASYNC_CLIENT APACHE_5 "async/InternalAbstractHttpAsyncClient"

/* clang-format off */
#define BEGIN(hook, value) {hook, "(" OBJECT ")" OBJECT, {value}}
#define END(hook, value) {hook, "(" OBJECT OBJECT ")V", {HOOK_TOKEN, value}}
#define STEP(class, method)                                                                        \
    NEEDED(HTTP_URL_CONNECTION, class, method, "()*", .entry = BEGIN("step", HOOK_THIS),           \
           .exit = {"stepped", "(" OBJECT OBJECT THROWABLE ")V",                                   \
                    {HOOK_TOKEN, HOOK_THIS, HOOK_THROWN}})
#define EXECUTE(library, class)                                                                    \
    NEEDED(library, class, "doExecute", "(*HttpHost;*Request;*",                                   \
           .entry = {"execute", "(I" OBJECT OBJECT ")" OBJECT,                                     \
                     {HOOK_ID, HOOK_ARGUMENT, HOOK_ARGUMENT + 1}},                                 \
           .exit = {"executed", "(I" OBJECT OBJECT ")V", {HOOK_ID, HOOK_TOKEN, HOOK_RESULT}})
#define REAL_CALL(class, run)                                                                      \
    NEEDED(HTTP_OKHTTP, class, "getResponseWithInterceptorChain*", "()*",                          \
           .entry = BEGIN("run", HOOK_THIS), .exit = END("ran", HOOK_RESULT)),                     \
    NEEDED(HTTP_OKHTTP, class, "enqueue", NULL, .entry = ON("enqueue", HOOK_THIS)),                \
    OPTIONAL(class "$AsyncCall", run, "()V", .entry = {"dequeue", "(" OBJECT ")J", {HOOK_THIS}},   \
             .exit = {"dequeued", "(J)V", {HOOK_TOKEN}})

const struct probe_set JDK_CLIENT_PROBES = {
    .hook_class = "JdkClients",
    .rows = LIST(const struct probe,
        STEP(URL_CONNECTION, "connect"),
        STEP("sun/net/www/protocol/https/AbstractDelegateHttpsURLConnection", "connect"),
        STEP(URL_CONNECTION, "getOutputStream"),
        NEEDED(HTTP_URL_CONNECTION, URL_CONNECTION, "getInputStream", "()*",
               .entry = BEGIN("step", HOOK_THIS), .exit = END("answered", HOOK_THIS)),
        NEEDED(HTTP_JDK_CLIENT, "jdk/internal/net/http/HttpClientImpl", "send", NULL,
               .entry = BEGIN("send", HOOK_ARGUMENT), .exit = END("sent", HOOK_RESULT)),
        NEEDED(HTTP_JDK_CLIENT, "jdk/internal/net/http/MultiExchange", "responseAsync", NULL,
               .entry = BEGIN("launch", HOOK_THIS), .exit = END("launched", HOOK_RESULT))),
};

const struct probe_set APACHE_PROBES = {
    .hook_class = "Apache",
    .rows = LIST(const struct probe,
        EXECUTE(HTTP_APACHE_4, APACHE_4 "InternalHttpClient"),
        EXECUTE(HTTP_APACHE_4, APACHE_4 "MinimalHttpClient"),
        EXECUTE(HTTP_APACHE_4, APACHE_4 "AbstractHttpClient"),
        EXECUTE(HTTP_APACHE_5, APACHE_5 "classic/InternalHttpClient"),
        EXECUTE(HTTP_APACHE_5, APACHE_5 "classic/MinimalHttpClient"),
        OPTIONAL(ASYNC_CLIENT, "executeImmediate", "(*Request;*Producer;*Scope;*Callback;)V",
                 .entry = {"launch", "(" OBJECT OBJECT ")V", {HOOK_ARGUMENT, HOOK_ARGUMENT + 3}}),
        OPTIONAL(ASYNC_CLIENT "$*", "handleResponse", "(*HttpResponse;*",
                 .entry = {"answer", "(" OBJECT OBJECT ")V", {HOOK_THIS, HOOK_ARGUMENT}}),
        OPTIONAL(ASYNC_CLIENT "$*", "failed", NULL, .entry = ON("fail", HOOK_THIS))),
};

const struct probe_set OKHTTP_PROBES = {
    .hook_class = "OkHttp",
    .rows = LIST(const struct probe,
        REAL_CALL("*okhttp3/RealCall", "execute"),
        REAL_CALL("*okhttp3/internal/connection/RealCall", "run")), /* From 4.4 on. */
};
/* clang-format on */
