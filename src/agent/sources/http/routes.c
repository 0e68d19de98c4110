#include "agent/requests/folding.h"
#include "agent/requests/hooks.h"
#include "agent/requests/request.h"
#include "agent/sources/http/rows.h"

/* Leaves out repeated slashes, and a variable's pattern: "{id: [0-9]{3}}" becomes "{id}". */
static void append_template(char *route, size_t size, const char *template) {
    unsigned depth = 0;
    bool is_pattern = false;
    for (const char *at = template; *at; at++) {
        depth += *at == '{';
        depth -= *at == '}' && depth > 0;
        is_pattern = depth > 0 && (is_pattern || *at == ':');
        if (!is_pattern && !(depth > 0 && *at == ' ') && !(*at == '/' && route[size - 1] == '/'))
            route[size++] = *at;
    }
    route[size] = 0;
}

/* The root is folded, since some frameworks cut it from the request's own path. */
static void JNICALL name_route(JNIEnv *jni, jclass class, jlong request, jstring root,
                               jstring template) {
    (void)class;
    struct hook_text text;
    char route[ENDPOINT_NAME_BYTES + 1 + sizeof text];
    folding_path(NULL, hook_text_read(jni, root, &text), route);
    size_t size = strlen(route);
    size -= route[size - 1] == '/';
    const char *rest = hook_text_read(jni, template, &text);
    if (size == 0 || rest[0])
        route[size++] = '/';
    append_template(route, size, rest);
    request_route((uint64_t)request, route);
}

/* clang-format off */
#define WITH(hook, first, second) {hook, "(" OBJECT OBJECT ")V", {first, second}}

const struct probe_set ROUTE_PROBES = {
    .hook_class = "Routes",
    .natives = LIST(const JNINativeMethod, {"route0", "(J" STRING STRING ")V", (void *)name_route}),
    .rows = LIST(const struct probe,
        NEEDED(HTTP_SPRING,
               "org/springframework/web/servlet/mvc/method/RequestMappingInfoHandlerMapping",
               "handleMatch", "(*;" STRING "*ServletRequest;)V",
               .exit = WITH("spring", HOOK_ARGUMENT + 1, HOOK_ARGUMENT + 2), .returns_only = true),
        NEEDED(HTTP_JERSEY, "*/jersey/server/impl/model/method/dispatch/ResourceJavaMethodDispatcher",
               "dispatch", NULL, .entry = ON("jersey", HOOK_ARGUMENT + 1)),
        NEEDED(HTTP_JERSEY, "*/jersey/server/model/ResourceMethodInvoker", "apply",
               "(*RequestProcessingContext;)*", .entry = ON("jersey", HOOK_ARGUMENT)),
        NEEDED(HTTP_RESTEASY, "org/jboss/resteasy/core/ResourceMethodInvoker", "invokeOnTarget",
               "(*HttpRequest;*", .entry = WITH("resteasy", HOOK_THIS, HOOK_ARGUMENT))),
};
/* clang-format on */
