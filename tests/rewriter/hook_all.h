/* Puts the hooks of tests/workloads/Hooks.java into every method of a class, in three layers that
 * between them pass every kind of value. */
#ifndef IJEN_TESTS_REWRITER_HOOK_ALL_H
#define IJEN_TESTS_REWRITER_HOOK_ALL_H

#include "classfile/rewrite.h"

/* Appends the new class, and a line for each method that was refused. */
void hook_all(const struct class_file *file, const char *owner, struct buffer *out,
              struct buffer *refusals);

#endif
