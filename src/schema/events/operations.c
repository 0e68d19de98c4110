#include "schema/events/operations.h"

#define KEY(member, field, title)                                                                  \
    EVENT_FIELD(struct operation_payload, member, .name = (field), .label = (title),               \
                .form = EVENT_TEXT_POOLED, .role = EVENT_ROLE_KEY)
#define OUTCOME KEY(outcome, "outcome", "Outcome")
#define COUNT                                                                                      \
    EVENT_FIELD(struct operation_payload, count, .name = "count", .label = "Count",                \
                .role = EVENT_ROLE_COUNT)
#define TIME                                                                                       \
    EVENT_FIELD(struct operation_payload, time_ns, .name = "totalTime", .label = "Time",           \
                .unit = UNIT_NANOSECONDS, .role = EVENT_ROLE_WEIGHT)

#define TYPE(type_name, title, its_header, its_profile, its_fields)                                \
    {                                                                                              \
        .name = (type_name), .label = (title), .category = "Operations", .profile = (its_profile), \
        .header = (its_header), .fields = {its_fields, COUNT_OF(its_fields)},                      \
        .hides_frame = is_api_frame                                                                \
    }

bool is_api_frame(struct bytes owner, struct bytes name) {
    (void)name;
    return owner.size > strlen("ijen/") && memcmp(owner.data, "ijen/", strlen("ijen/")) == 0;
}

static const struct event_field JMS_FIELDS[] = {
    KEY(op, "op", "Operation"), KEY(target, "destination", "Destination"), OUTCOME, COUNT, TIME};

const struct operation_types JMS_TYPES = {
    TYPE("ijen.JmsOperation", "JMS Operation", EVENT_LASTING, "jms", JMS_FIELDS),
    TYPE("ijen.JmsSummary", "Sum of JMS Operations", EVENT_INSTANT, "jms", JMS_FIELDS),
};

const struct source_description JMS_DESCRIPTION = {
    .name = "jms",
    .summary = "JMS messages that are sent, received and given to listeners",
    .membership = IN_ALL,
    .events = LIST(const struct event_type *const, &JMS_TYPES.single, &JMS_TYPES.summary),
};

static const struct event_field NAMED_FIELDS[] = {KEY(target, "name", "Name"), OUTCOME, COUNT,
                                                  TIME};

const struct operation_types JNDI_TYPES = {
    TYPE("ijen.JndiLookup", "JNDI Look-up", EVENT_LASTING, "jndi", NAMED_FIELDS),
    TYPE("ijen.JndiSummary", "Sum of JNDI Look-ups", EVENT_INSTANT, "jndi", NAMED_FIELDS),
};

const struct source_description JNDI_DESCRIPTION = {
    .name = "jndi",
    .summary = "JNDI look-ups",
    .membership = IN_ALL,
    .events = LIST(const struct event_type *const, &JNDI_TYPES.single, &JNDI_TYPES.summary),
};

static const struct event_field DIRECTORY_FIELDS[] = {
    KEY(target, "path", "Path"),
    OUTCOME,
    COUNT,
    EVENT_FIELD(struct operation_payload, amount, .name = "entries", .label = "Entries",
                .role = EVENT_ROLE_AMOUNT),
    TIME,
};

const struct operation_types DIRECTORY_TYPES = {
    TYPE("ijen.DirectoryStream", "Directory Stream", EVENT_LASTING, "directory", DIRECTORY_FIELDS),
    TYPE("ijen.DirectorySummary", "Sum of Directory Streams", EVENT_INSTANT, "directory",
         DIRECTORY_FIELDS),
};

const struct source_description DIRECTORY_DESCRIPTION = {
    .name = "directory",
    .summary = "Directory streams, from opening to closing",
    .membership = IN_ALL,
    .events =
        LIST(const struct event_type *const, &DIRECTORY_TYPES.single, &DIRECTORY_TYPES.summary),
};

static const struct event_field PROCESS_FIELDS[] = {KEY(target, "program", "Program"), OUTCOME,
                                                    COUNT, TIME};

const struct operation_types PROCESS_TYPES = {
    TYPE("ijen.ChildProcess", "Child Process", EVENT_LASTING, "process", PROCESS_FIELDS),
    TYPE("ijen.ProcessSummary", "Sum of Child Processes", EVENT_INSTANT, "process", PROCESS_FIELDS),
};

const struct source_description PROCESS_DESCRIPTION = {
    .name = "process",
    .summary = "Child processes, from start to exit",
    .membership = IN_ALL,
    .events = LIST(const struct event_type *const, &PROCESS_TYPES.single, &PROCESS_TYPES.summary),
};

const struct operation_types STEP_TYPES = {
    TYPE("ijen.Step", "Span Within a Request", EVENT_LASTING, "steps", NAMED_FIELDS),
    TYPE("ijen.StepSummary", "Sum of Spans Within Requests", EVENT_INSTANT, "steps", NAMED_FIELDS),
};

static const struct event_field CUSTOM_FIELDS[] = {KEY(target, "event", "Event"), COUNT};

const struct event_type CUSTOM_SUMMARY = TYPE("ijen.OmittedEvents", "Omitted Custom Events",
                                              EVENT_INSTANT, CUSTOM_PROFILE, CUSTOM_FIELDS);

/* The agent switches it on in any recording once the application has used the API. */
const struct source_description API_DESCRIPTION = {
    .name = "api",
    .summary = "Spans, labels and custom events; on by itself once the API is used",
    .membership = IN_NO_SET,
    .events = LIST(const struct event_type *const, &STEP_TYPES.single, &STEP_TYPES.summary,
                   &CUSTOM_SUMMARY),
};
