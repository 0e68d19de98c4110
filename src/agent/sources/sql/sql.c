/* The source `sql`: probes in every JDBC driver and pool, and the native half of their hooks. */
#include "agent/recorder/gate.h"
#include "agent/requests/hooks.h"
#include "agent/sources/http/members.h"
#include "agent/sources/sql/callers.h"
#include "agent/sources/sql/calls.h"
#include "agent/sources/sql/drivers.h"
#include "agent/sources/sql/journal.h"
#include "agent/sources/sql/texts.h"
#include "agent/vm/threads.h"
#include "agent/vm/vm.h"
#include "os/clock.h"

#define UNUSED __attribute__((unused))

/* A shape is what the hooks keep of a statement. From the lowest bit: the number of its text, the
 * recording that gave it that, and its longest list. Statements.java knows this. */
enum { EDITION_SHIFT = 16, LIST_SHIFT = 32, METERED_ONE_IN = 64 };

static struct {
    atomic_bool is_on;
    uint16_t edition;
    jclass statements;
} sql;

static struct gate_door *enter(void) {
    struct gate_door *door = gate_enter();
    if (!door || sql.is_on)
        return door;
    gate_leave(door);
    return NULL;
}

struct java_string {
    JNIEnv *jni;
    jstring string;
};

static void read_string(const struct sql_input *input, size_t from, size_t count, uint16_t *to) {
    const struct java_string *text = input->context;
    (*text->jni)->GetStringRegion(text->jni, text->string, (jsize)from, (jsize)count, to);
}

/* Reading can wait for a safepoint, or for ever at the JVM's exit, so it is outside the gate. */
static jlong JNICALL shape_of(JNIEnv *jni, UNUSED jclass class, jstring string, jint length) {
    struct normal_form form;
    struct java_string text = {jni, string};
    normal_form_of(&(struct sql_input){read_string, &text, (size_t)length, drivers_dialects()},
                   &form);
    struct gate_door *door = enter();
    if (!door)
        return TEXT_UNKNOWN;
    uint64_t shape = (uint64_t)form.longest_list << LIST_SHIFT |
                     (uint64_t)sql.edition << EDITION_SHIFT | texts_number(&form);
    gate_leave(door);
    return (jlong)shape;
}

static uint32_t text_of(jlong shape) {
    uint16_t text = (uint16_t)shape;
    return text < TEXT_FIRST_FREE || (uint16_t)(shape >> EDITION_SHIFT) == sql.edition
               ? text
               : TEXT_UNKNOWN;
}

/* A virtual thread's calls are summed without a thread. */
static struct thread_record *thread_for_sums(void) {
    return virtual_current_id() ? NULL : threads_current();
}

static void meter(int64_t start_ns, int64_t end_ns) {
    int64_t spent_ns =
        hash_mix(0, (uint64_t)start_ns) % METERED_ONE_IN ? 0 : clock_now_ns() - end_ns;
    if (spent_ns > 0 && spent_ns < 20 * NS_PER_US) /* Otherwise it was preempted, or walked. */
        sources_add_cost(spent_ns * METERED_ONE_IN);
}

static jlong JNICALL called(UNUSED JNIEnv *jni, UNUSED jclass class, jlong request, jlong shape,
                            jlong start_ns, jlong end_ns, jint batched, jboolean failed,
                            jboolean is_connection) {
    struct gate_door *door = enter();
    if (!door)
        return 0;
    struct thread_record *thread = thread_for_sums();
    uint64_t caller = callers_identify(thread);
    calls_add(&(struct sql_sum){
        {caller, (uint64_t)request, thread, text_of(shape), is_connection},
        start_ns,
        {.calls = 1,
         .errors = failed,
         .time_ns = end_ns - start_ns,
         .batched = batched,
         .max_ns = end_ns - start_ns,
         .longest_list = shape >> LIST_SHIFT},
    });
    meter(start_ns, end_ns);
    gate_leave(door);
    return (jlong)caller;
}

static void JNICALL fetched(UNUSED JNIEnv *jni, UNUSED jclass class, jlong request, jlong shape,
                            jlong caller, jlong start_ns, jlong rows, jlong fetch_ns,
                            jlong whole_ns, jboolean failed) {
    struct gate_door *door = enter();
    if (!door)
        return;
    calls_add(&(struct sql_sum){
        {(uint64_t)caller, (uint64_t)request, thread_for_sums(), text_of(shape)},
        start_ns,
        {.errors = failed,
         .time_ns = fetch_ns,
         .fetch_ns = fetch_ns,
         .rows = rows,
         .max_ns = whole_ns},
    });
    gate_leave(door);
}

static const struct probe_set NATIVES = {
    .hook_class = "Statements",
    .natives = LIST(const JNINativeMethod, {"shape0", "(Ljava/lang/String;I)J", (void *)shape_of},
                    {"called0", "(JJJJIZZ)J", (void *)called},
                    {"fetched0", "(JJJJJJJZ)V", (void *)fetched}),
};

static bool check(const struct source_run *run, struct error *err) {
    return !run->plan->gentle ||
           error_set(err, ERR_UNSUPPORTED,
                     "its probes change the classes of JDBC drivers, which --gentle forbids");
}

static void forget_statements(void) {
    JNIEnv *jni = vm_jni();
    jfieldID field =
        (*jni)->GetStaticFieldID(jni, sql.statements, "current", "Ljava/lang/ijen$Statements;");
    if (field)
        (*jni)->SetStaticObjectField(jni, sql.statements, field, NULL);
}

static void release(void) {
    sql.is_on = false;
    journal_close();
    calls_close();
    callers_close();
    texts_close();
}

static bool start(const struct source_run *run, struct error *err) {
    if (!request_hooks_prepare(err) || !probes_hook_class(&MEMBERS, err) ||
        !(sql.statements = probes_hook_class(&NATIVES, err)))
        return false;
    if (!texts_open(err) || !callers_open(run, err)) {
        release();
        return false;
    }
    forget_statements();
    drivers_prepare(run->quality);
    calls_open();
    journal_open(run);
    sql.edition++;
    sql.is_on = true;
    return true;
}

static bool begin(UNUSED const struct source_run *run, struct error *err) {
    return probes_add(&JDBC_PROBES, err);
}

static size_t tick(void) {
    return texts_memory_bytes() + callers_memory_bytes() + calls_bytes() + journal_memory_bytes();
}

static void stop(void) {
    forget_statements();
    drivers_review();
}

const struct source SOURCE_SQL = {
    .id = SOURCE_ID_SQL,
    .needs_walker = true,
    .check = check,
    .start = start,
    .begin = begin,
    .on_sample = callers_on_sample,
    .on_flush = journal_flush,
    .tick = tick,
    .stop = stop,
    .release = release,
};
