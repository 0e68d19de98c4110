#include "agent/sources/jvm/outlet.h"

#include "agent/sources/jvm/attaching.h"
#include "agent/sources/jvm/chunks.h"
#include "os/clock.h"
#include "os/file.h"

#include <fcntl.h>

/* JDK 8 and 11 give up their events only when a chunk ends, which takes a safepoint. */
#define FLUSH_PERIOD_NS NS_PER_S
#define ROTATION_PERIOD_NS (5 * NS_PER_S)
#define FOREIGN_ROTATION_PERIOD_NS (60 * NS_PER_S)
enum { MAX_OWN_CHUNK_BYTES = 1 << 20, LIFTED_CHUNK_LIMIT = 1 << 30 };

static struct {
    /* Set once. */
    jclass jvm;
    jobject recorder;
    jobject metadata; /* The MetadataRepository. */
    bool can_flush;

    jobject followed; /* Someone else's RepositoryChunk, which is the newest of our chunks. */
    bool has_output;  /* The newest of our chunks is a file of our own. */
    int64_t usual_chunk_limit;
    int64_t collected_ns;
    size_t facts_place;
} outlet;

void outlet_prepare(struct java *java, jclass jvm, jobject recorder) {
    outlet.jvm = jvm;
    java_keep(java, &outlet.recorder, recorder);
    java_keep(java, &outlet.metadata,
              java_call_static(java, java_class(java, INTERNAL "MetadataRepository"), "getInstance",
                               "()L" INTERNAL "MetadataRepository;")
                  .l);
    outlet.can_flush = java_has_method(java, outlet.metadata, "flush", "()V");
    if (!java->failed && !outlet.can_flush)
        attaching_take_over(java->jni);
}

void outlet_open(void) {
    outlet.collected_ns = clock_now_ns();
}

void outlet_call_to_rotate(struct java *java, jobject object, const char *name,
                           const char *signature, jobject argument) {
    attaching_hold();
    java_call(java, object, name, signature, argument);
    attaching_release();
}

void outlet_note_time(struct java *java) {
    enum { TRIES = 3 };
    int64_t least_ns = INT64_MAX;
    struct jfr_clock best = {0};
    for (int i = 0; i < TRIES; i++) {
        int64_t before_ns = clock_now_ns();
        int64_t ticks = java_call_static(java, outlet.jvm, "counterTime", "()J").j;
        int64_t took_ns = clock_now_ns() - before_ns;
        if (took_ns < least_ns)
            best = (struct jfr_clock){ticks, before_ns + took_ns / 2};
        least_ns = took_ns < least_ns ? took_ns : least_ns;
    }
    if (!java->failed)
        chunks_note_time(best.ticks, best.ns);
}

/* When a chunk outgrows its limit, the JDK moves the output to its repository, where nothing would
 * remove the files. So the limit is out of reach for as long as the output is ours. */
static void set_has_output(struct java *java, bool has_output) {
    if (has_output == outlet.has_output)
        return;
    outlet.has_output = has_output;
    struct java calls = {java->jni};
    jclass options = java_class(&calls, INTERNAL "Options");
    int64_t limit = java_call_static(&calls, options, "getMaxChunkSize", "()J").j;
    if (has_output)
        outlet.usual_chunk_limit = limit;
    if (has_output || limit == LIFTED_CHUNK_LIMIT)
        java_call_static(&calls, options, "setMaxChunkSize", "(J)V",
                         (jlong)(has_output ? LIFTED_CHUNK_LIMIT : outlet.usual_chunk_limit));
}

/* Ends the current chunk. The next goes to this file, or with -1 stays in the JDK's buffers. */
static void set_output(struct java *java, int fd) {
    const char *signature = outlet.can_flush && java_has_method(java, outlet.metadata, "setOutput",
                                                                "(" STRING ")Ljava/time/Instant;")
                                ? "(" STRING ")Ljava/time/Instant;"
                                : "(" STRING ")V";
    outlet_call_to_rotate(java, outlet.metadata, "setOutput", signature,
                          fd >= 0 ? java_string(java, file_path_of(fd).text) : NULL);
    if (java->failed) {
        file_close(&fd);
        return;
    }
    set_has_output(java, fd >= 0);
    java_keep(java, &outlet.followed, NULL);
    chunks_add(fd);
}

bool outlet_follow_repository(struct java *java) {
    static const char *const PLACES[][2] = {
        {"unFinishedFile", "L" INTERNAL "SecuritySupport$SafePath;"}, /* JDK 8 to 13. */
        {"chunkFile", "L" INTERNAL "SecuritySupport$SafePath;"},
        {"chunkFile", "Ljava/nio/file/Path;"}, /* From JDK 25. */
    };
    jobject chunk =
        java_field(java, outlet.recorder, "currentChunk", "L" INTERNAL "RepositoryChunk;").l;
    if (!chunk || (*java->jni)->IsSameObject(java->jni, chunk, outlet.followed))
        return chunk != NULL;
    struct buffer path = {0};
    for (size_t i = 0; i < COUNT_OF(PLACES) && path.size == 0; i++) {
        if (java_has_field(java, chunk, PLACES[i][0], PLACES[i][1]))
            java_text(java, java_field(java, chunk, PLACES[i][0], PLACES[i][1]).l, &path);
    }
    int fd = open(buffer_text(&path), O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_errno(&java->why, "cannot open %s", buffer_text(&path));
        java->failed = true;
    }
    chunks_add(fd);
    java_keep(java, &outlet.followed, fd >= 0 ? chunk : NULL);
    set_has_output(java, false);
    outlet.collected_ns = clock_now_ns();
    buffer_free(&path);
    return true;
}

static bool is_due(enum flight_need need, int64_t period_ns) {
    bool due = need == FLIGHT_ALL || clock_now_ns() - outlet.collected_ns >= period_ns;
    if (due)
        outlet.collected_ns = clock_now_ns();
    return due;
}

/* The JDK does this when it ends a chunk itself, and set_output does not. */
static void tell_facts(const struct java *java) {
    static const char *const PLACES[][2] = {
        {INTERNAL "RequestEngine", "()V"},
        {INTERNAL "periodic/PeriodicEvents", "()V"},  /* JDK 21. */
        {INTERNAL "periodic/PeriodicEvents", "(Z)V"}, /* JDK 25. */
    };
    for (; outlet.facts_place < COUNT_OF(PLACES); outlet.facts_place++) {
        const char *const *place = PLACES[outlet.facts_place];
        struct java calls = {java->jni};
        java_call_static(&calls, java_class(&calls, place[0]), "doChunkBegin", place[1], JNI_TRUE);
        if (!calls.failed)
            return;
    }
    outlet.facts_place = 0;
}

void outlet_collect_own(struct java *java, enum flight_need need) {
    if (need == FLIGHT_FACTS)
        tell_facts(java);
    bool due = is_due(need, outlet.can_flush ? FLUSH_PERIOD_NS : ROTATION_PERIOD_NS);
    /* A dump by jcmd takes the output away for a moment, and tells no listener. */
    bool rotates = !outlet.has_output || chunks_newest_is_finished() ||
                   chunks_newest_size() > MAX_OWN_CHUNK_BYTES || (due && !outlet.can_flush);
    if (!rotates && due) {
        java_call(java, outlet.metadata, "flush", "()V");
        rotates = chunks_newest_size() == 0; /* The JDK could not open it. */
    }
    int fd = rotates ? file_in_memory("ijen-jfr") : -1;
    if (fd >= 0) {
        set_output(java, fd);
    } else if (rotates) {
        error_errno(&java->why, "cannot make a file in memory");
        java->failed = true;
    }
}

void outlet_collect_foreign(struct java *java, enum flight_need need) {
    /* From JDK 14 it flushes by itself each second. */
    if (outlet.can_flush && need == FLIGHT_ALL)
        java_call(java, outlet.metadata, "flush", "()V");
    if (!outlet.can_flush && is_due(need, FOREIGN_ROTATION_PERIOD_NS))
        outlet_call_to_rotate(java, outlet.recorder, "rotateDisk", "()V", NULL);
    outlet_follow_repository(java);
}

void outlet_give_up(struct java *java) {
    if (outlet.has_output)
        set_output(java, -1);
}

void outlet_complete_metadata(struct java *java) {
    JNIEnv *jni = java->jni;
    if (!outlet.has_output || !java_field(java, outlet.metadata, "staleMetadata", "Z").z ||
        (*jni)->MonitorEnter(jni, outlet.metadata) != JNI_OK)
        return;
    jbyteArray array = java_call(java, outlet.metadata, "getBinaryRepresentation", "()[B").l;
    (*jni)->MonitorExit(jni, outlet.metadata);
    jbyte *bytes = array ? (*jni)->GetByteArrayElements(jni, array, NULL) : NULL;
    if (java->failed || !java_check(java, bytes, "the metadata"))
        return;
    chunks_replace_metadata(
        (struct bytes){(const uint8_t *)bytes, (size_t)(*jni)->GetArrayLength(jni, array)});
    (*jni)->ReleaseByteArrayElements(jni, array, bytes, JNI_ABORT);
}

void outlet_close(struct java *java) {
    chunks_add(-1);
    set_has_output(java, false);
    java_keep(java, &outlet.followed, NULL);
}
