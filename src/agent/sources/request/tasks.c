#include "agent/sources/request/tasks.h"

#include "agent/probes/probes.h"
#include "agent/probes/supertypes.h"
#include "agent/requests/core.h"
#include "agent/vm/vm.h"

#define CONCURRENT "java/util/concurrent/"
#define JDK_POOL CONCURRENT "ThreadPoolExecutor"
#define TOMCAT_POOL "org/apache/tomcat/util/threads/ThreadPoolExecutor"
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

    WORKER_ROWS(TOMCAT_POOL),
    {TOMCAT_POOL, false, "execute", OF_TASK,
     {.entry = ON_POOL_AND("submitToTomcat", HOOK_ARGUMENT), .exit = SUBMITTED("submitted")}},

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
/* clang-format on */

static const char *const WORKERS[] = {JDK_POOL "$Worker", CONCURRENT "ForkJoinWorkerThread", NULL};
static const char *const SERVERS[] = {
    "javax/servlet/",          "jakarta/servlet/",          "io/netty/handler/codec/http",
    "com/sun/net/httpserver/", "org/eclipse/jetty/server/", NULL};

static struct {
    const struct source_run *run; /* NULL unless it is running. */
    jclass class;                 /* NULL until the probes are added. */
    bool has_failed;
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

static bool starts_with_any(const char *name, const char *const *prefixes) {
    while (name && *prefixes && !text_starts_with(name, *prefixes))
        prefixes++;
    return name && *prefixes;
}

static bool can_wait(void) {
    jvmtiEnv *jvmti = vm_jvmti();
    JNIEnv *jni = vm_jni();
    jint count = 0;
    jclass *classes = NULL;
    bool has_workers = false;
    bool has_server = false;
    (*jvmti)->GetLoadedClasses(jvmti, &count, &classes);
    for (jint i = 0; i < count; i++) {
        char *name = has_server ? NULL : class_name_of(jvmti, classes[i]);
        has_workers |= starts_with_any(name, WORKERS);
        has_server |= starts_with_any(name, SERVERS);
        (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
        (*jni)->DeleteLocalRef(jni, classes[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
    return has_workers && !has_server;
}

static bool add(struct error *err) {
    tasks.class = probes_add(&TASKS, err) ? probes_hook_class(&TASKS, err) : NULL;
    tasks.has_failed = !tasks.class;
    return tasks.class != NULL;
}

bool tasks_begin(const struct source_run *run, struct error *err) {
    tasks.run = run;
    tasks.class = NULL;
    tasks.has_failed = false;
    return (run->plan->spans.count == 0 && can_wait()) || add(err);
}

static void on_warning(void *context, const char *text) {
    quality_note(context, "warning", "%s", text);
}

void tasks_tick(void) {
    JNIEnv *jni = vm_jni();
    struct error err;
    if (!tasks.run || !slots_are_used || tasks.has_failed || !vm_is_alive())
        return;
    if (tasks.class)
        (*jni)->SetStaticIntField(jni, tasks.class,
                                  (*jni)->GetStaticFieldID(jni, tasks.class, "forks", "I"), 0);
    else if (add(&err))
        probes_apply((struct probes_listener){tasks.run->quality, on_warning});
    else
        quality_note(tasks.run->quality, "warning", "tasks go without their requests: %s",
                     err.message);
}

void tasks_stop(void) {
    JNIEnv *jni = vm_jni();
    jfieldID tickets =
        tasks.run && tasks.class ? (*jni)->GetStaticFieldID(jni, tasks.class, "tickets",
                                                            "Ljava/lang/ijen$Tickets;")
                                 : NULL;
    if (tickets)
        (*jni)->SetStaticObjectField(jni, tasks.class, tickets, NULL);
    tasks.run = NULL;
}
