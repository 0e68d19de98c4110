#include "schema/events/exceptions.h"

#include "schema/catalog.h"

static bool ends_with(struct bytes text, const char *end) {
    size_t size = strlen(end);
    return text.size >= size && memcmp(text.data + text.size - size, end, size) == 0;
}

/* Any other constructor may be the code that throws. Readers, who know the event's class, take off
 * those of exceptions with unusual names (model/site.h). */
static bool constructs_exception(struct bytes owner, struct bytes name) {
    if (owner.size == 0 || name.size == 0) /* The JVM, making one for the code below. */
        return true;
    return bytes_equal(name, bytes_of("<init>")) &&
           (ends_with(owner, "Exception") || ends_with(owner, "Error") ||
            ends_with(owner, "Throwable"));
}

const struct event_type EXCEPTIONS_MADE = {
    .name = "ijen.Exceptions",
    .label = "Exceptions",
    .category = "Profiling",
    .profile = "exceptions",
    .header = EVENT_INSTANT,
    .fields = LIST(const struct event_field,
                   EVENT_FIELD(struct exceptions_payload, thrown_class, .name = "thrownClass",
                               .label = "Class", .form = EVENT_TEXT_CLASS, .role = EVENT_ROLE_KEY),
                   EVENT_FIELD(struct exceptions_payload, count, .name = "count", .label = "Count",
                               .role = EVENT_ROLE_WEIGHT)),
    .hides_frame = constructs_exception,
};

const struct source_description EXCEPTIONS_DESCRIPTION = {
    .name = "exceptions",
    .summary = "Exceptions, by class and stack",
    .membership = IN_DEFAULT,
    .bytes_per_second = 2 * KIB,
    .events = LIST(const struct event_type *const, &EXCEPTIONS_MADE),
};
