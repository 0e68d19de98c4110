/* What the rewriter refuses. tests/rewriter has the JVM judge what it accepts. */
#include "classfile/additions.h"
#include "classfile/bytecode.h"
#include "classfile/rewrite.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const struct method_hooks PAIR = {
    "Hooks", {"enter", "(I)J", {HOOK_ID}}, {"exit", "(J)V", {HOOK_TOKEN}}, .keep_compilable = true};

struct sketch {
    const char *name, *descriptor;
    size_t nops; /* Before the code. */
    const char *code;
    uint32_t constants; /* At least. */
};

static struct buffer make_class(struct sketch sketch) {
    struct additions pool = {.count = 1};
    uint64_t classes = (uint64_t)additions_class(&pool, bytes_of("A")) << 16;
    classes |= additions_class(&pool, bytes_of("java/lang/Object"));
    uint16_t name = additions_text(&pool, bytes_of(sketch.name));
    uint16_t descriptor = additions_text(&pool, bytes_of(sketch.descriptor));
    uint16_t attribute = additions_text(&pool, bytes_of("Code"));
    while (pool.count < sketch.constants)
        additions_integer(&pool, (int32_t)pool.count);
    size_t size = sketch.nops + strlen(sketch.code);
    struct buffer out = {0};
    buffer_put(&out, UINT64_C(0xcafebabe00000034), 8);
    buffer_put(&out, pool.count, 2);
    buffer_append(&out, pool.entries.data, pool.entries.size);
    buffer_put(&out, classes, 6);
    buffer_put(&out, 1, 6); /* No interface, no field, one method. */
    buffer_put(&out, (uint64_t)name << 32 | (uint64_t)descriptor << 16 | 1, 8);
    buffer_put(&out, (uint64_t)attribute << 32 | (size + 12), 6);
    buffer_put(&out, UINT64_C(0x00020004) << 32 | size, 8);
    for (size_t i = 0; i < sketch.nops; i++)
        buffer_append_byte(&out, OP_NOP);
    buffer_append(&out, sketch.code, strlen(sketch.code));
    buffer_put(&out, 0, 6);
    additions_free(&pool);
    return out;
}

/* With an empty `why` it must be accepted. A refused method keeps its code. */
static void assert_outcome(struct sketch sketch, struct method_hooks hooks, const char *why) {
    struct buffer original = make_class(sketch);
    struct buffer out = {0};
    struct class_file before;
    struct class_file after;
    struct error err = {0};
    assert_true(class_file_parse(buffer_bytes(&original), &before, &err));
    struct rewrite *rewrite = rewrite_begin(&before);
    assert_int_equal(rewrite_method(rewrite, 0, &hooks, &err), !why[0]);
    assert_non_null(strstr(err.message, why));
    assert_true(rewrite_write(rewrite, &out));
    assert_true(class_file_parse(buffer_bytes(&out), &after, &err));
    assert_int_equal(bytes_equal(before.methods[0].code, after.methods[0].code), why[0] != 0);
    rewrite_free(rewrite);
    class_file_free(&before);
    class_file_free(&after);
    buffer_free(&original);
    buffer_free(&out);
}

static void a_method_is_not_made_too_large_to_compile(void **state) {
    (void)state;
    assert_outcome((struct sketch){"f", "()V", 7900, "\xb1"}, PAIR, "");
    assert_outcome((struct sketch){"f", "()V", 7995, "\xb1"}, PAIR, "to compile");
    assert_outcome((struct sketch){"f", "()V", 8000, "\xb1"}, PAIR, "");
    assert_outcome((struct sketch){"f", "()V", 65530, "\xb1"}, PAIR, "too large");
}

static void a_full_pool_is_refused(void **state) {
    (void)state;
    assert_outcome((struct sketch){"f", "()V", 1, "\xb1", 65500}, PAIR, "");
    assert_outcome((struct sketch){"f", "()V", 1, "\xb1", 65530}, PAIR, "constants");
}

static void values_must_fit_their_parameters(void **state) {
    (void)state;
    struct sketch method = {"f", "(Z[I)I", 0, "\x03\xac"};
    struct method_hooks hooks = {"Hooks",
                                 .exit = {"exit",
                                          "(ILjava/lang/Object;I)V",
                                          {HOOK_ARGUMENT, HOOK_ARGUMENT + 1, HOOK_RESULT}}};
    assert_outcome(method, hooks, "");
    hooks.exit.descriptor = "(ILjava/lang/String;I)V";
    assert_outcome(method, hooks, "parameter 2");
    hooks.exit.descriptor = "(I[IJ)V";
    assert_outcome(method, hooks, "parameter 3");
    hooks.exit = (struct hook_call){"exit", "(I)V", {HOOK_ARGUMENT + 2}};
    assert_outcome(method, hooks, "parameter 1");
}

static void damaged_code_is_refused(void **state) {
    (void)state;
    assert_outcome((struct sketch){"f", "()V", 0, "\xfe"}, PAIR, "code");
    assert_outcome((struct sketch){"f", "()V", 0, "\x11\x01"}, PAIR, "code");
    assert_outcome((struct sketch){"f", "()V", 0, "\x11\x01\x01\xa7\xff\xfe"}, PAIR, "jumps");
    assert_outcome((struct sketch){"f", "(Q", 0, "\xb1"}, PAIR, "descriptor");
    assert_outcome((struct sketch){"<init>", "()V", 0, "\xb1"}, PAIR, "super");
}

static void a_class_cut_anywhere_is_refused(void **state) {
    (void)state;
    struct buffer whole = make_class((struct sketch){"f", "()V", 1, "\xb1"});
    struct class_file file;
    struct error err;
    for (size_t size = 0; size < whole.size; size++)
        assert_false(class_file_parse((struct bytes){whole.data, size}, &file, &err));
    buffer_free(&whole);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_is_not_made_too_large_to_compile),
        cmocka_unit_test(a_full_pool_is_refused),
        cmocka_unit_test(values_must_fit_their_parameters),
        cmocka_unit_test(damaged_code_is_refused),
        cmocka_unit_test(a_class_cut_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
