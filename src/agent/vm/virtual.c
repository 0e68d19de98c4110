#include "agent/vm/virtual.h"

#include "agent/vm/java_class.h"
#include "agent/vm/vm.h"
#include "agent/vm/world.h"

enum { CODER_UTF16 = 1, MAX_NAME_LENGTH = 1 << 16 };

static struct {
    const struct walk_world *world; /* NULL where there are no virtual threads. */
    uint32_t current_thread;        /* In a JavaThread. */
    uint16_t id, name, native_thread, carrier, string_value, string_coder, first_byte;
    jclass thread_class;
    jfieldID id_field, name_field;
} known;

/* The VirtualThread object, or 0. */
static uintptr_t mounted_on(uintptr_t java_thread) {
    const struct walk_world *world = known.world;
    if (!world || !java_thread || !world->continuation_entry_offset ||
        !peek_word(java_thread + world->continuation_entry_offset))
        return 0;
    uintptr_t handle = peek_word(java_thread + known.current_thread);
    uintptr_t thread = heap_follow_global(&world->heap, handle);
    if (!thread || peek_word(thread + known.native_thread))
        return 0;
    uintptr_t carrier = heap_follow(&world->heap, thread + known.carrier);
    return (carrier && peek_word(carrier + known.native_thread) == java_thread) ||
                   heap_vouches_for(&world->heap, handle)
               ? thread
               : 0;
}

/* In the JVM's modified UTF-8, like other threads' names. Returns the bytes that it took. */
static size_t put_character(char *to, uint16_t c) {
    size_t size = c > 0 && c < 0x80 ? 1 : c < 0x800 ? 2 : 3;
    for (size_t i = size; i-- > 1; c >>= 6)
        to[i] = (char)(0x80 | (c & 0x3f));
    to[0] = (char)(size == 1 ? c : (size == 2 ? 0xc0 : 0xe0) | c);
    return size;
}

static void read_name(uintptr_t thread, char name[VIRTUAL_NAME_BYTES]) {
    const struct heap_layout *heap = &known.world->heap;
    uintptr_t string = heap_follow(heap, thread + known.name);
    uintptr_t bytes = string ? heap_follow(heap, string + known.string_value) : 0;
    uint32_t length = bytes ? peek_u32(bytes + heap->array_length) : 0;
    uint8_t coder = length ? peek_u8(string + known.string_coder) : 0;
    size_t size = 0;
    if (coder > CODER_UTF16 || length > MAX_NAME_LENGTH)
        length = 0;
    for (uint32_t i = 0; i < length && size + 3 < VIRTUAL_NAME_BYTES; i += coder + 1U) {
        uintptr_t at = bytes + known.first_byte + i;
        size += put_character(name + size, coder ? peek_u16(at) : peek_u8(at));
    }
    name[size] = 0;
}

int64_t virtual_id_on(uintptr_t java_thread) {
    uintptr_t thread = mounted_on(java_thread);
    return thread ? (int64_t)peek_word(thread + known.id) : 0;
}

void virtual_on(uintptr_t java_thread, struct virtual_thread *out) {
    uintptr_t thread = mounted_on(java_thread);
    out->id = thread ? (int64_t)peek_word(thread + known.id) : 0;
    out->name[0] = 0;
    if (out->id)
        read_name(thread, out->name);
}

static uintptr_t current_java_thread(void) {
    bool is_java = false;
    uintptr_t thread = known.world ? world_current_thread(&is_java) : 0;
    return is_java ? thread : 0;
}

int64_t virtual_current_id(void) {
    return virtual_id_on(current_java_thread());
}

void virtual_current(struct virtual_thread *out) {
    virtual_on(current_java_thread(), out);
}

void virtual_of(JNIEnv *jni, jthread thread, struct virtual_thread *out) {
    *out = (struct virtual_thread){0};
    if (!known.world || !thread || !(*jni)->IsInstanceOf(jni, thread, known.thread_class))
        return;
    out->id = (*jni)->GetLongField(jni, thread, known.id_field);
    jstring name = (*jni)->GetObjectField(jni, thread, known.name_field);
    jchar characters[VIRTUAL_NAME_BYTES];
    size_t length = name ? (size_t)(*jni)->GetStringLength(jni, name) : 0;
    length = min_u64(length, VIRTUAL_NAME_BYTES);
    if (length > 0)
        (*jni)->GetStringRegion(jni, name, 0, (jsize)length, characters);
    for (size_t i = 0, size = 0; i < length && size + 3 < VIRTUAL_NAME_BYTES; i++)
        size += put_character(out->name + size, characters[i]);
    (*jni)->DeleteLocalRef(jni, name);
}

/* For one class that is not needed afterwards. */
struct wanted_field {
    const char *name;
    uint16_t *offset;
};

static bool find_fields(JNIEnv *jni, const char *class_name, const struct wanted_field *fields) {
    jclass type = java_class_load(jni, class_name);
    bool found = type != NULL;
    for (; found && fields->name; fields++) {
        *fields->offset = java_class_field_offset(jni, type, fields->name);
        found = *fields->offset != 0;
    }
    (*jni)->DeleteGlobalRef(jni, type);
    return found;
}

#define FIELDS(...) ((const struct wanted_field[]){__VA_ARGS__, {0}})

static void find_chunks(JNIEnv *jni, struct chunk_layout *out) {
    static const char CHUNK[] = "jdk.internal.vm.StackChunk";
    struct chunk_layout found = {0};
    if (!find_fields(jni, "jdk.internal.vm.Continuation", FIELDS({"tail", &found.tail})) ||
        !find_fields(jni, CHUNK,
                     FIELDS({"parent", &found.parent}, {"size", &found.size}, {"sp", &found.sp})) ||
        !(find_fields(jni, CHUNK, FIELDS({"bottom", &found.bottom})) ||
          find_fields(jni, CHUNK, FIELDS({"argsize", &found.argument_size}))))
        return;
    jclass type = java_class_load(jni, CHUNK);
    found.frames = java_class_object_bytes(jni, type);
    (*jni)->DeleteGlobalRef(jni, type);
    *out = found;
}

static bool find_threads(JNIEnv *jni) {
    struct vmstructs_field current;
    if (!vmstructs_field(vm_structs(), "JavaThread::_vthread", &current) ||
        !find_fields(
            jni, "java.lang.Thread",
            FIELDS({"tid", &known.id}, {"name", &known.name}, {"eetop", &known.native_thread})) ||
        !find_fields(jni, "java.lang.VirtualThread", FIELDS({"carrierThread", &known.carrier})) ||
        !find_fields(jni, "java.lang.String",
                     FIELDS({"value", &known.string_value}, {"coder", &known.string_coder})))
        return false;
    known.current_thread = (uint32_t)current.place;
    jclass bytes = java_class_load(jni, "[B");
    jclass thread = java_class_load(jni, "java.lang.Thread");
    known.first_byte = java_class_element_offset(jni, bytes);
    known.id_field = thread ? (*jni)->GetFieldID(jni, thread, "tid", "J") : NULL;
    if (known.id_field)
        known.name_field = (*jni)->GetFieldID(jni, thread, "name", "Ljava/lang/String;");
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteGlobalRef(jni, thread);
    (*jni)->DeleteGlobalRef(jni, bytes);
    known.thread_class = java_class_load(jni, "java.lang.VirtualThread");
    return known.first_byte && known.name_field && known.thread_class;
}

void virtual_open(JNIEnv *jni, struct walk_world *world) {
    if (world->vm.major_version < VIRTUAL_FIRST_JDK ||
        !heap_layout_read(vm_structs(), &world->heap))
        return;
    find_chunks(jni, &world->chunks);
    if (find_threads(jni))
        known.world = world;
}
