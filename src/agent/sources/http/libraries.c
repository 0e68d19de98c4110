#include "agent/sources/http/libraries.h"

#include <stdatomic.h>
#include <stdio.h>

enum role { CONTAINER, SERVER, ROUTER, CLIENT };

static const struct {
    const char *metric, *lost;
} ROLES[] = {
    [CONTAINER] = {"http_server", "only the calls of its servlets are recorded"},
    [SERVER] = {"http_server", "its requests are not recorded"},
    [ROUTER] = {"http_routes", "endpoints are named by their paths"},
    [CLIENT] = {"http_client", "its calls are not recorded"},
};

static const struct {
    const char *name;
    enum role role;
} LIBRARIES[HTTP_LIBRARY_COUNT] = {
    [HTTP_TOMCAT] = {"Tomcat", CONTAINER},
    [HTTP_JETTY] = {"Jetty", CONTAINER},
    [HTTP_NETTY] = {"Netty", SERVER},
    [HTTP_JDK_SERVER] = {"HttpServer", SERVER},
    [HTTP_SERVLETS] = {"HttpServlet", SERVER},
    [HTTP_SPRING] = {"Spring MVC", ROUTER},
    [HTTP_JERSEY] = {"Jersey", ROUTER},
    [HTTP_RESTEASY] = {"RESTEasy", ROUTER},
    [HTTP_URL_CONNECTION] = {"HttpURLConnection", CLIENT},
    [HTTP_JDK_CLIENT] = {"java.net.http", CLIENT},
    [HTTP_APACHE_4] = {"Apache HttpClient 4", CLIENT},
    [HTTP_APACHE_5] = {"Apache HttpClient 5", CLIENT},
    [HTTP_OKHTTP] = {"OkHttp", CLIENT},
};

_Atomic uint32_t libraries_off;

static struct {
    pthread_mutex_t lock;
    _Atomic uint32_t met;
    uint32_t told_met, told_off;
    char why_off[HTTP_LIBRARY_COUNT][256];
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

void libraries_reset(void) {
    libraries_off = state.met = state.told_met = state.told_off = 0;
}

void libraries_meet(enum http_library library) {
    if (!(state.met >> library & 1))
        state.met |= 1U << library;
}

void libraries_switch_off(enum http_library library, const char *why) {
    pthread_mutex_lock(&state.lock);
    if (!(libraries_off >> library & 1)) {
        snprintf(state.why_off[library], sizeof *state.why_off, "%s", why);
        for (char *slash = state.why_off[library]; (slash = strchr(slash, '/'));)
            *slash = '.';
        libraries_off |= 1U << library;
    }
    pthread_mutex_unlock(&state.lock);
}

void libraries_on_outcome(struct probe_target target, int32_t id, const char *why_not) {
    libraries_meet((enum http_library)id);
    libraries_on_shared_outcome(target, id, why_not);
}

bool libraries_on_sign(struct probe_target target, struct method_hooks *hooks) {
    (void)target;
    libraries_meet((enum http_library)hooks->id);
    return false;
}

void libraries_on_shared_outcome(struct probe_target target, int32_t id, const char *why_not) {
    if (!why_not)
        return;
    char why[sizeof *state.why_off];
    snprintf(why, sizeof why, "%.*s.%.*s was left alone because %s", (int)target.file->name.size,
             (const char *)target.file->name.data, (int)target.method->name.size,
             (const char *)target.method->name.data, why_not);
    libraries_switch_off((enum http_library)id, why);
}

void libraries_on_absent(const struct probe *probe, const struct class_file *file) {
    char why[sizeof *state.why_off];
    snprintf(why, sizeof why, "%.*s has no %s()", (int)file->name.size,
             (const char *)file->name.data, probe->method);
    libraries_switch_off((enum http_library)probe->hooks.id, why);
}

void libraries_report(struct quality *quality, bool is_last) {
    uint32_t off = libraries_off;
    uint32_t met = state.met & ~off;
    bool has_server = false;
    for (enum http_library library = 0; library < HTTP_LIBRARY_COUNT; library++) {
        const char *name = LIBRARIES[library].name;
        enum role role = LIBRARIES[library].role;
        has_server |= role <= SERVER && (met | off) >> library & 1;
        if ((met & ~state.told_met) >> library & 1)
            quality_note(quality, ROLES[role].metric, "%s", name);
        if ((off & ~state.told_off) >> library & 1)
            quality_note(quality, "warning", "this version of %s is not known, so %s: %s", name,
                         ROLES[role].lost, state.why_off[library]);
    }
    state.told_met = met;
    state.told_off = off;
    if (is_last && !has_server)
        quality_note(quality, ROLES[SERVER].metric,
                     "none that ijen knows; --span makes requests of any method's calls");
}
