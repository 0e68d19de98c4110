#include "agent/sources/request/tasks.h"

#include "agent/probes/probes.h"
#include "agent/probes/supertypes.h"
#include "agent/requests/core.h"
#include "agent/vm/vm.h"

#define CONCURRENT "java/util/concurrent/"
#define JDK_POOL CONCURRENT "ThreadPoolExecutor"
#define TOMCAT_POOL "org/apache/tomcat/util/threads/ThreadPoolExecutor"
#define TOMCAT_ASYNC_TASK "org/apache/catalina/core/AsyncContextImpl$RunnableWrapper"
#define JETTY_POOL "org/eclipse/jetty/util/thread/QueuedThreadPool"
#define NETTY_LOOP "io/netty/util/concurrent/SingleThreadEventExecutor"
#define NETTY_EXECUTOR "io/netty/util/concurrent/AbstractEventExecutor"
#define VIRTUAL_THREAD "java/lang/VirtualThread"

#define OBJECT "Ljava/lang/Object;"
#define THROWABLE "Ljava/lang/Throwable;"
#define OF_TASK "(Ljava/lang/Runnable;)V"

/* clang-format off */
#define ON_THIS(hook) {hook, "(" OBJECT ")V", {HOOK_THIS}}
#define ON_POOL_AND(hook, task) {hook, "(" OBJECT OBJECT ")V", {HOOK_THIS, task}}
#define SUBMITTED(hook) {hook, "(" OBJECT OBJECT THROWABLE ")V", {HOOK_THIS, HOOK_ARGUMENT, HOOK_THROWN}}
#define FINISH {"finish", "()V"}
#define RAN {"ran", "(J)V", {HOOK_TOKEN}}
#define EXEC {"exec", "(" OBJECT ")J", {HOOK_THIS}}
#define RUN_ON_LOOP {"runOnLoop", "(" OBJECT ")J", {HOOK_ARGUMENT}}

/* These are called afresh for each task, even by a worker that was waiting at the attach. A
 * subclass need not call the first two of its superclass. */
#define WORKER_ROWS(pool)                                                                          \
    {pool, true, "beforeExecute", "(Ljava/lang/Thread;Ljava/lang/Runnable;)V",                     \
     {.entry = ON_POOL_AND("startOnWorker", HOOK_ARGUMENT + 1)}},                                  \
    {pool, true, "afterExecute", "(Ljava/lang/Runnable;" THROWABLE ")V", {.exit = FINISH}},        \
    {pool, false, "getTask", NULL, {.entry = FINISH}},                                             \
    {pool, false, "remove", "(Ljava/lang/Runnable;)Z",                                             \
     {.exit = {"removed", "(" OBJECT OBJECT "Z)V", {HOOK_THIS, HOOK_ARGUMENT, HOOK_RESULT}}}}

static const struct probe ROWS[] = {
    WORKER_ROWS(JDK_POOL),
    {JDK_POOL, false, "execute", OF_TASK, {.entry = ON_POOL_AND("submit", HOOK_ARGUMENT)}},
    {JDK_POOL, false, "reject", OF_TASK, {.entry = ON_POOL_AND("reject", HOOK_ARGUMENT)}},
    {JDK_POOL "$DiscardOldestPolicy", false, "rejectedExecution", NULL,
     {.entry = {"discardOldest", "(" OBJECT ")V", {HOOK_ARGUMENT + 1}}}},
    {CONCURRENT "ScheduledThreadPoolExecutor", false, "delayedExecute", NULL,
     {.entry = ON_POOL_AND("schedule", HOOK_ARGUMENT)}},

    {JETTY_POOL, false, "execute", OF_TASK,
     {.entry = ON_POOL_AND("submit", HOOK_ARGUMENT), .exit = SUBMITTED("submitted")}},
    {JETTY_POOL, false, "runJob", OF_TASK,
     {.entry = {"run", "(" OBJECT OBJECT ")J", {HOOK_THIS, HOOK_ARGUMENT}}, .exit = RAN}},

    {NETTY_LOOP, false, "addTask", OF_TASK,
     {.entry = ON_POOL_AND("submitToLoop", HOOK_ARGUMENT),
      .exit = SUBMITTED("submittedToLoop")}},
    {NETTY_LOOP, false, "takeTask", "()Ljava/lang/Runnable;",
     {.entry = FINISH, .exit = ON_POOL_AND("start", HOOK_RESULT)}},
    {"io/netty/util/concurrent/DefaultEventExecutor", false, "<init>", NULL,
     {.entry = ON_THIS("madeLoop")}},
    {"io/netty/channel/DefaultEventLoop", false, "<init>", NULL, {.entry = ON_THIS("madeLoop")}},
    {NETTY_EXECUTOR, false, "safeExecute", OF_TASK, {.entry = RUN_ON_LOOP, .exit = RAN}},
    {NETTY_EXECUTOR, false, "runTask", OF_TASK, {.entry = RUN_ON_LOOP, .exit = RAN}},
    {"io/netty/util/concurrent/ScheduledFutureTask", false, "<init>", "(*;J)V", /* No period. */
     {.exit = ON_POOL_AND("scheduledOnLoop", HOOK_ARGUMENT + 1), .returns_only = true}},
    {"io/netty/util/concurrent/PromiseTask", false, "runTask", NULL, {.entry = EXEC, .exit = RAN}},

    {CONCURRENT "ForkJoinTask", false, "<init>", NULL, {.entry = ON_THIS("made")}},
    {CONCURRENT "ForkJoinTask", false, "fork", NULL, {.entry = ON_THIS("fork")}},
    {CONCURRENT "ForkJoinTask", false, "doExec", NULL, {.entry = EXEC, .exit = RAN}},
    {CONCURRENT "ForkJoinTask$RunnableExecuteAction", false, "<init>", OF_TASK,
     {.entry = ON_POOL_AND("adapted", HOOK_ARGUMENT)}},
    {CONCURRENT "ForkJoinTask$AdaptedRunnableAction", false, "<init>", OF_TASK,
     {.entry = ON_POOL_AND("adapted", HOOK_ARGUMENT)}},
    {CONCURRENT "CompletableFuture$AsyncSupply", false, "run", "()V", {.entry = EXEC, .exit = RAN}},
    {CONCURRENT "CompletableFuture$AsyncRun", false, "run", "()V", {.entry = EXEC, .exit = RAN}},
    {CONCURRENT "CompletableFuture$*", false, "tryFire", "(I)*",
     {.entry = {"fire", "(" OBJECT "I)J", {HOOK_THIS, HOOK_ARGUMENT}}, .exit = RAN}},
    {CONCURRENT "CompletableFuture$UniCompletion", false, "claim", "()Z",
     {.exit = {"claimed", "(" OBJECT "Z)V", {HOOK_THIS, HOOK_RESULT}}}},

    {VIRTUAL_THREAD, false, "start", "(Ljdk/internal/vm/ThreadContainer;)V",
     {.entry = ON_THIS("startVirtual")}},
    {VIRTUAL_THREAD, false, "run", OF_TASK, {.entry = ON_THIS("runVirtual")}},
    {VIRTUAL_THREAD, false, "afterDone", "(Z)V", {.entry = ON_THIS("endVirtual")}},
    {VIRTUAL_THREAD, false, "afterTerminate", NULL, {.entry = ON_THIS("endVirtual")}}, /* 21.0.0 */
};

static const struct probe TOMCAT_ROWS[] = {
    WORKER_ROWS(TOMCAT_POOL),
    {TOMCAT_POOL, false, "execute", OF_TASK,
     {.entry = ON_POOL_AND("submitToTomcat", HOOK_ARGUMENT), .exit = SUBMITTED("submitted")}},
};

/* A change of a pool's class leaves the loop of each worker that is there interpreted for good. The
 * pool of a Tomcat that is serving seldom runs a task of the application's, but for those of
 * AsyncContext.start. So these take the place of TOMCAT_ROWS until it does. */
static const struct probe SERVING_TOMCAT_ROWS[] = {
    {TOMCAT_ASYNC_TASK, false, "<init>", "(Ljava/lang/Runnable;*",
     {.entry = ON_POOL_AND("adapted", HOOK_ARGUMENT)}},
    {TOMCAT_ASYNC_TASK, false, "run", "()V", {.entry = EXEC, .exit = RAN}},
    {"org/apache/tomcat/util/threads/TaskQueue", false, "offer", "(Ljava/lang/Runnable;)Z",
     {.entry = {"offerToTomcat", "(" OBJECT ")V", {HOOK_ARGUMENT}}}},
};
/* clang-format on */

static const char *const WORKERS[] = {JDK_POOL "$Worker", CONCURRENT "ForkJoinWorkerThread", NULL};
static const char *const SERVERS[] = {
    "javax/servlet/",          "jakarta/servlet/",          "io/netty/handler/codec/http",
    "com/sun/net/httpserver/", "org/eclipse/jetty/server/", NULL};
static const char *const TOMCAT_AT_WORK[] = {"org/apache/tomcat/util/net/Acceptor", NULL};

static struct {
    const struct source_run *run; /* NULL unless it is running. */
    jclass class;                 /* NULL until the probes are added. */
    bool has_failed;
    bool spares_tomcat;
} tasks;

static void JNICALL bequeath(JNIEnv *jni, jclass class, jlong parent, jlong child) {
    (void)jni, (void)class;
    request_bequeath(parent, child);
}

static void JNICALL arrive(JNIEnv *jni, jclass class, jlong thread) {
    (void)jni, (void)class;
    request_arrive(thread);
}

static const struct probe_set TASKS = {
    .hook_class = "Tasks",
    .natives = LIST(const JNINativeMethod, {"bequeath0", "(JJ)V", (void *)bequeath},
                    {"arrive0", "(J)V", (void *)arrive}),
    .rows = {ROWS, COUNT_OF(ROWS)},
};

static const struct probe_set TOMCAT = {
    .hook_class = "Tasks",
    .rows = {TOMCAT_ROWS, COUNT_OF(TOMCAT_ROWS)},
};

static const struct probe_set SERVING_TOMCAT = {
    .hook_class = "Tasks",
    .rows = {SERVING_TOMCAT_ROWS, COUNT_OF(SERVING_TOMCAT_ROWS)},
};

static bool starts_with_any(const char *name, const char *const *prefixes) {
    while (name && *prefixes && !text_starts_with(name, *prefixes))
        prefixes++;
    return name && *prefixes;
}

struct loaded {
    bool workers, server, tomcat;
};

static struct loaded look_at_classes(void) {
    jvmtiEnv *jvmti = vm_jvmti();
    JNIEnv *jni = vm_jni();
    jint count = 0;
    jclass *classes = NULL;
    struct loaded has = {0};
    (*jvmti)->GetLoadedClasses(jvmti, &count, &classes);
    (*jni)->EnsureLocalCapacity(jni, count + 16);
    (*jni)->ExceptionClear(jni);
    for (jint i = 0; i < count; i++) {
        char *name = has.tomcat && has.server ? NULL : class_name_of(jvmti, classes[i]);
        has.workers |= starts_with_any(name, WORKERS);
        has.server |= starts_with_any(name, SERVERS);
        has.tomcat |= starts_with_any(name, TOMCAT_AT_WORK);
        (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
        (*jni)->DeleteLocalRef(jni, classes[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
    return has;
}

static bool add(struct error *err) {
    bool added =
        probes_add(&TASKS, err) && probes_add(tasks.spares_tomcat ? &SERVING_TOMCAT : &TOMCAT, err);
    tasks.class = added ? probes_hook_class(&TASKS, err) : NULL;
    tasks.has_failed = !tasks.class;
    return tasks.class != NULL;
}

static bool expects_requests(const struct plan *plan) {
    return plan->spans.count > 0 || plan->sources[SOURCE_ID_API].is_on;
}

bool tasks_begin(const struct source_run *run, struct error *err) {
    tasks.run = run;
    tasks.class = NULL;
    tasks.has_failed = false;
    struct loaded has = look_at_classes();
    tasks.spares_tomcat = has.tomcat;
    return (!expects_requests(run->plan) && has.workers && !has.server) || add(err);
}

static jfieldID field_of(JNIEnv *jni, const char *name, const char *type) {
    return (*jni)->GetStaticFieldID(jni, tasks.class, name, type);
}

/* Whether there are new rows to apply. */
static bool add_what_is_due(JNIEnv *jni, struct error *err) {
    if (!tasks.class)
        return add(err);
    (*jni)->SetStaticIntField(jni, tasks.class, field_of(jni, "forks", "I"), 0);
    if (!tasks.spares_tomcat ||
        !(*jni)->GetStaticBooleanField(jni, tasks.class, field_of(jni, "usesTomcat", "Z")))
        return false;
    tasks.spares_tomcat = false;
    tasks.has_failed = !probes_add(&TOMCAT, err);
    return !tasks.has_failed;
}

static void on_warning(void *context, const char *text) {
    quality_note(context, "warning", "%s", text);
}

void tasks_tick(void) {
    JNIEnv *jni = vm_jni();
    struct error err;
    if (!tasks.run || !(slots_are_used || expects_requests(tasks.run->plan)) || tasks.has_failed ||
        !vm_is_alive())
        return;
    if (add_what_is_due(jni, &err))
        probes_apply((struct probes_listener){tasks.run->quality, on_warning});
    else if (tasks.has_failed)
        quality_note(tasks.run->quality, "warning", "tasks go without their requests: %s",
                     err.message);
}

void tasks_stop(void) {
    JNIEnv *jni = vm_jni();
    if (tasks.run && tasks.class) {
        (*jni)->SetStaticObjectField(jni, tasks.class,
                                     field_of(jni, "tickets", "Ljava/lang/ijen$Tickets;"), NULL);
        (*jni)->SetStaticBooleanField(jni, tasks.class, field_of(jni, "usesTomcat", "Z"), false);
    }
    tasks.run = NULL;
}
