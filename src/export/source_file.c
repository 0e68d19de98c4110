#include "export/source_file.h"

const char *source_file_of(const struct method *method, struct arena *arena) {
    const char *name = method->class_name;
    const char *last_dot = strrchr(name, '.');
    const char *simple_name = last_dot ? last_dot + 1 : name;
    if (method->origin != METHOD_JAVA || !*simple_name)
        return "";
    /* A name may start with a dollar, as in $Proxy0. */
    size_t size = (size_t)(simple_name - name) + 1 + strcspn(simple_name + 1, "$");
    char *path = arena_alloc(arena, size + sizeof ".java", 1);
    for (size_t i = 0; i < size; i++)
        path[i] = (char)(name[i] == '.' ? '/' : name[i]);
    memcpy(path + size, ".java", sizeof ".java");
    return path;
}
