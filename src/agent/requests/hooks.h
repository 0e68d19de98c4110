/* The native half of java/ijen/hooks/Requests.java. */
#ifndef IJEN_AGENT_REQUESTS_HOOKS_H
#define IJEN_AGENT_REQUESTS_HOOKS_H

#include "base/error.h"

#include <jni.h>

/* For the session thread: makes the class ready for other hooks to call. The source `request` does
 * that as it starts. Until then the class's methods do nothing. */
MUST_CHECK bool request_hooks_prepare(struct error *err);

/* For the session thread, after that: sets Requests.hasBegun. */
void request_hooks_tell_begun(bool has_begun);

enum { HOOK_TEXT_CHARACTERS = 256 };

struct hook_text {
    char bytes[3 * HOOK_TEXT_CHARACTERS + 1];
};

/* The beginning of a string, in modified UTF-8. NULL for null. */
const char *hook_text_read(JNIEnv *jni, jstring string, struct hook_text *text);

#endif
