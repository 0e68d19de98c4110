#include "agent/sources/sql/drivers.h"

#include "agent/sources/sql/bases.h"
#include "agent/sources/sql/tokens.h"
#include "base/pattern.h"

#include <stdatomic.h>
#include <stdio.h>

#define OBJECT "Ljava/lang/Object;"
#define STRING "Ljava/lang/String;"
#define THROWABLE "Ljava/lang/Throwable;"

enum { ACCESS_PUBLIC = 0x1, MAX_COMPLAINTS = 4 };

/* clang-format off */
#define ENTER {"enter", "()" OBJECT}
#define UNTIMED {"enterUntimed", "()" OBJECT}
#define ENTER_ON(hook) {hook, "(" OBJECT ")" OBJECT, {HOOK_THIS}}
#define LEAVE {"leave", "(" OBJECT ")V", {HOOK_TOKEN}}
#define EXIT_1(hook, a) {hook, "(" OBJECT OBJECT THROWABLE ")V", {HOOK_TOKEN, a, HOOK_THROWN}}
#define EXIT_2(hook, a, b)                                                                         \
    {hook, "(" OBJECT OBJECT OBJECT THROWABLE ")V", {HOOK_TOKEN, a, b, HOOK_THROWN}}
#define QUERIED                                                                                    \
    {"queried", "(" OBJECT OBJECT OBJECT OBJECT THROWABLE ")V",                                    \
     {HOOK_TOKEN, HOOK_THIS, HOOK_ARGUMENT, HOOK_RESULT, HOOK_THROWN}}
#define ENDED(hook) {hook, "(" OBJECT THROWABLE ")V", {HOOK_TOKEN, HOOK_THROWN}}
#define CONNECT {"connect", "()" OBJECT}
#define WITH_TEXT "(" STRING "*"

/* The methods of JDBC's interfaces. A driver may return its own types, and add overloads. */
static const struct {
    const char *name, *descriptor;
    struct hook_call entry, exit;
} METHODS[] = {
    {"executeQuery", "()L*", ENTER_ON("enterPrepared"), EXIT_2("queriedPrepared", HOOK_THIS, HOOK_RESULT)},
    {"execute", "()Z", ENTER_ON("enterPrepared"), EXIT_1("executedPrepared", HOOK_THIS)},
    {"executeUpdate", "()I", ENTER_ON("enterPrepared"), EXIT_1("executedPrepared", HOOK_THIS)},
    {"executeLargeUpdate", "()J", ENTER_ON("enterPrepared"), EXIT_1("executedPrepared", HOOK_THIS)},
    {"executeQuery", WITH_TEXT ")L*", ENTER, QUERIED},
    {"execute", WITH_TEXT, ENTER, EXIT_2("executed", HOOK_THIS, HOOK_ARGUMENT)},
    {"executeUpdate", WITH_TEXT, ENTER, EXIT_2("executed", HOOK_THIS, HOOK_ARGUMENT)},
    {"executeLargeUpdate", WITH_TEXT, ENTER, EXIT_2("executed", HOOK_THIS, HOOK_ARGUMENT)},
    {"executeBatch", "()[I", ENTER_ON("enterPrepared"), EXIT_2("executedBatch", HOOK_THIS, HOOK_RESULT)},
    {"executeLargeBatch", "()[J", ENTER_ON("enterPrepared"), EXIT_2("executedBatch", HOOK_THIS, HOOK_RESULT)},
    {"addBatch", "(" STRING ")V", UNTIMED, EXIT_2("added", HOOK_THIS, HOOK_ARGUMENT)},
    {"clearBatch", "()V", ENTER_ON("clearBatch"), LEAVE},
    {"getResultSet", "()L*", UNTIMED, EXIT_2("gotResult", HOOK_THIS, HOOK_RESULT)},
    {"getMoreResults", "(*)Z", ENTER, EXIT_1("gotMore", HOOK_THIS)},
    {"next", "()Z", ENTER_ON("fetch"),
     {"fetched", "(" OBJECT "Z" THROWABLE ")V", {HOOK_TOKEN, HOOK_RESULT, HOOK_THROWN}}},
    {"prepareStatement", WITH_TEXT ")L*", ENTER, EXIT_2("prepared", HOOK_ARGUMENT, HOOK_RESULT)},
    {"prepareCall", WITH_TEXT ")L*", ENTER, EXIT_2("prepared", HOOK_ARGUMENT, HOOK_RESULT)},
    {"commit", "()V", ENTER, ENDED("committed")},
    {"rollback", "()V", ENTER, ENDED("rolledBack")},
    {"rollback", "(Ljava/sql/Savepoint;)V", ENTER, ENDED("rolledBack")},
    {"getConnection", "()L*", CONNECT, EXIT_2("connected", HOOK_THIS, HOOK_RESULT)},
    {"getConnection", "(" STRING STRING ")L*", CONNECT, EXIT_2("connected", HOOK_THIS, HOOK_RESULT)},
    {"connect", "(" STRING "Ljava/util/Properties;)L*", CONNECT, EXIT_2("connected", HOOK_THIS, HOOK_RESULT)},
};
/* clang-format on */

static const struct {
    const char *package;
    unsigned dialects;
} DIALECTS[] = {
    {"*mysql*", DIALECT_DOUBLE_QUOTED_STRINGS | DIALECT_MYSQL_COMMENTS},
    {"*mariadb*", DIALECT_DOUBLE_QUOTED_STRINGS | DIALECT_MYSQL_COMMENTS},
    {"*bigquery*", DIALECT_DOUBLE_QUOTED_STRINGS | DIALECT_MYSQL_COMMENTS},
    {"*sqlite*", DIALECT_DOUBLE_QUOTED_STRINGS},
    {"*/hive/*", DIALECT_DOUBLE_QUOTED_STRINGS},
    {"*/spark/*", DIALECT_DOUBLE_QUOTED_STRINGS},
    {"*databricks*", DIALECT_DOUBLE_QUOTED_STRINGS},
    {"*informix*", DIALECT_DOUBLE_QUOTED_STRINGS},
    {"*sybase*", DIALECT_DOUBLE_QUOTED_STRINGS},
};

static struct {
    struct quality *quality;
    _Atomic unsigned dialects;
    _Atomic unsigned complaints;
} met;

void drivers_prepare(struct quality *quality) {
    met.quality = quality;
    met.complaints = 0;
    bases_find(NULL);
}

unsigned drivers_dialects(void) {
    return met.dialects;
}

struct name {
    char text[256];
};

static struct name name_of(struct bytes bytes) {
    struct name name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)bytes.size, (const char *)bytes.data);
    return name;
}

/* The JDK's own are interfaces and row sets in memory. */
static bool wants_class(const char *name) {
    return !text_starts_with(name, "java/") && !text_starts_with(name, "javax/") &&
           !text_starts_with(name, "sun/") && !text_starts_with(name, "com/sun/rowset/") &&
           (!text_starts_with(name, "jdk/") || text_starts_with(name, "jdk/proxy"));
}

static bool is_callable(struct probe_target target) {
    return (target.method->access & (ACCESS_PUBLIC | ACCESS_STATIC)) == ACCESS_PUBLIC;
}

static bool choose(struct probe_target target, struct method_hooks *hooks) {
    for (size_t i = 0; i < COUNT_OF(METHODS) && is_callable(target); i++) {
        if (bytes_are(target.method->name, METHODS[i].name) &&
            pattern_matches(METHODS[i].descriptor, name_of(target.method->descriptor).text)) {
            hooks->entry = METHODS[i].entry;
            hooks->exit = METHODS[i].exit;
            return true;
        }
    }
    return false;
}

static void complain(const char *class_name, const char *method, const char *why) {
    struct name dotted = name_of(bytes_of(class_name));
    for (char *slash = dotted.text; (slash = strchr(slash, '/'));)
        *slash = '.';
    if (met.complaints++ < MAX_COMPLAINTS)
        quality_note(
            met.quality, "warning",
            "JDBC calls of %s%s%s are not recorded unless a wrapper makes them, because %s",
            dotted.text, *method ? "." : "", method, why);
}

static void on_outcome(struct probe_target target, int32_t id, const char *why_not) {
    (void)id;
    struct name class = name_of(target.file->name);
    if (why_not)
        complain(class.text, name_of(target.method->name).text, why_not);
    /* DriverManager loads every Driver on the class path, and some Connections with them. Only a
     * statement's class shows that one is in use. */
    if (!text_starts_with(name_of(target.method->name).text, "execute"))
        return;
    for (size_t i = 0; i < COUNT_OF(DIALECTS); i++) {
        if (pattern_matches(DIALECTS[i].package, class.text))
            met.dialects |= DIALECTS[i].dialects;
    }
}

static void on_class_refused(const char *name, const char *why) {
    complain(name, "", why);
}

static void on_base_missed(const char *name) {
    complain(name, "",
             "it does not implement JDBC's interface itself, and was loaded after the recording "
             "began; the next recording of this JVM will have them");
}

void drivers_review(void) {
    bases_find(on_base_missed);
}

/* clang-format off */
#define WHERE(type, in_subtypes, wanted) .class_name = (type), .subtypes = (in_subtypes), .wants_class = (wanted)
#define CALLS(names, type, ...)                                                                    \
    {WHERE(__VA_ARGS__), .method = (names), .descriptor = (type), .choose = choose,                \
     .on_outcome = on_outcome}
#define CLOSE(hook, ...)                                                                           \
    {WHERE(__VA_ARGS__), .method = "close", .descriptor = "()V",                                   \
     .hooks = {.entry = ENTER_ON(hook), .exit = LEAVE}}
/* Some drivers call their own JDBC methods in these. */
#define SILENCE(name, type, ...)                                                                   \
    {WHERE(__VA_ARGS__), .method = (name), .descriptor = (type),                                   \
     .hooks = {.entry = UNTIMED, .exit = LEAVE}}

#define STATEMENT_ROWS(...)                                                                        \
    CALLS("execute*", NULL, __VA_ARGS__), CALLS("addBatch", WITH_TEXT, __VA_ARGS__),               \
    CALLS("clearBatch", "()V", __VA_ARGS__), CALLS("getMoreResults", NULL, __VA_ARGS__),           \
    SILENCE("getGeneratedKeys", NULL, __VA_ARGS__),                                                \
    CALLS("getResultSet", NULL, __VA_ARGS__), CLOSE("closeStatement", __VA_ARGS__)
#define RESULT_ROWS(...) CALLS("next", "()Z", __VA_ARGS__), CLOSE("closeResult", __VA_ARGS__)
#define CONNECTION_ROWS(...)                                                                       \
    CALLS("prepare*", WITH_TEXT, __VA_ARGS__), CALLS("commit", "()V", __VA_ARGS__),                \
    CALLS("rollback", NULL, __VA_ARGS__), CLOSE("closeConnection", __VA_ARGS__),                   \
    SILENCE("setAutoCommit", "(Z)V", __VA_ARGS__), SILENCE("isValid", "(I)Z", __VA_ARGS__),        \
    SILENCE("setTransactionIsolation", "(I)V", __VA_ARGS__)
#define SOURCE_ROWS(...) CALLS("getConnection", NULL, __VA_ARGS__)

const struct probe_set JDBC_PROBES = {
    .hook_class = "Jdbc",
    .rows = LIST(const struct probe,
        STATEMENT_ROWS("java/sql/Statement", true, wants_class),
        RESULT_ROWS("java/sql/ResultSet", true, wants_class),
        CONNECTION_ROWS("java/sql/Connection", true, wants_class),
        SOURCE_ROWS("javax/sql/DataSource", true, wants_class),
        CALLS("connect", "(" STRING "Ljava/util/Properties;)L*", "java/sql/Driver", true, wants_class),
        STATEMENT_ROWS("*", false, bases_of_statement),
        RESULT_ROWS("*", false, bases_of_result),
        CONNECTION_ROWS("*", false, bases_of_connection),
        SOURCE_ROWS("*", false, bases_of_source),
        /* It runs as a task of the request that is waiting for the pool, which counts already. */
        {"com/zaxxer/hikari/pool/PoolBase", false, "newConnection", NULL,
         {.entry = CONNECT, .exit = {"filledPool", "(" OBJECT ")V", {HOOK_TOKEN}}}}),
    .on_class_refused = on_class_refused,
};
/* clang-format on */
