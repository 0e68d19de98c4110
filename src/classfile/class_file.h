/* The outline of a class file (JVMS chapter 4), of any version from 45 on. The bytes are untrusted.
 *
 * This folder runs inside the agent: it uses only the C library, knows no live JVM, keeps no state
 * between calls, and reports every failure, running out of memory too. */
#ifndef IJEN_CLASSFILE_CLASS_FILE_H
#define IJEN_CLASSFILE_CLASS_FILE_H

#include "base/cursor.h"
#include "base/error.h"

enum pool_tag {
    POOL_UTF8 = 1,
    POOL_INTEGER = 3,
    POOL_LONG = 5,
    POOL_DOUBLE = 6,
    POOL_CLASS = 7,
    POOL_METHOD = 10,
    POOL_INTERFACE_METHOD = 11,
    POOL_NAME_AND_TYPE = 12,
};

enum { ACCESS_STATIC = 0x8, ACCESS_BRIDGE = 0x40, ACCESS_NATIVE = 0x100, ACCESS_ABSTRACT = 0x400 };

struct class_pool {
    struct bytes entries;
    uint32_t *offsets; /* One more than where each entry starts; 0 for an index that is not used. */
    uint32_t count;
};

struct class_method {
    uint16_t access;
    struct bytes name;
    struct bytes descriptor;
    struct bytes code;        /* The contents of the Code attribute. Empty when there is none. */
    struct bytes annotations; /* The same for RuntimeVisibleAnnotations. */
};

/* It borrows the bytes. Names are modified UTF-8, with slashes. */
struct class_file {
    struct bytes bytes; /* Up to the class's end, which may come before the input's. */
    uint16_t major_version;
    struct class_pool pool;
    uint16_t this_index;
    struct bytes name;
    struct bytes super_name; /* Empty for Object. */
    struct bytes interfaces; /* Two bytes each: see class_file_interface. */
    struct class_method *methods;
    size_t method_count;
};

MUST_CHECK bool class_file_parse(struct bytes input, struct class_file *out, struct error *err);
void class_file_free(struct class_file *file);

/* Empty past the last one. */
struct bytes class_file_interface(const struct class_file *file, size_t number);

/* Reads the entries at the cursor; `count` is the number that a class file gives before them. */
MUST_CHECK bool class_pool_parse(struct cursor *in, uint32_t count, struct class_pool *out,
                                 struct error *err);
void class_pool_free(struct class_pool *pool);

/* These give empty names for an index that is out of range or of another kind. */
struct bytes class_pool_text(const struct class_pool *pool, uint32_t index);
struct bytes class_pool_class(const struct class_pool *pool, uint32_t index);
struct class_member {
    struct bytes owner, name, descriptor;
};
struct class_member class_pool_method(const struct class_pool *pool, uint32_t index);

/* `type` is a descriptor: "Ljava/lang/Deprecated;". */
bool class_method_has_annotation(const struct class_file *file, const struct class_method *method,
                                 const char *type);

/* The instructions alone. */
struct bytes class_method_bytecode(const struct class_method *method);

/* Takes one type, such as "J" or "[Ljava/lang/String;", from a descriptor. Empty at a ')', at the
 * end, and on damage. */
struct bytes descriptor_take_type(struct cursor *in);

/* Moves past one annotation, from its type onwards. */
void annotation_skip(struct cursor *in);

static inline bool bytes_are(struct bytes bytes, const char *text) {
    return bytes_equal(bytes, bytes_of(text));
}

static inline uint16_t cursor_u16(struct cursor *in) {
    return (uint16_t)cursor_be(in, 2);
}

#endif
