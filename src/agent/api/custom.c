#include "agent/api/custom.h"

#include "agent/recorder/emit.h"
#include "agent/recorder/gate.h"
#include "agent/sources/operations/tally.h"
#include "base/pattern.h"
#include "classfile/class_file.h"
#include "os/clock.h"

#include <stdio.h>
#include <stdlib.h>

/* EventType.java has the same rules. The JDK's reader refuses a whole file over one bad name. */
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
static const char KEYWORDS[] =
    " abstract assert boolean break byte case catch char class const continue default do double"
    " else enum extends false final finally float for goto if implements import instanceof int"
    " interface long native new null package private protected public return short static strictfp"
    " super switch synchronized this throw throws transient true try void volatile while ";
static const char *const OWN_FIELDS[] = {"startTime", "duration", "eventThread", "stackTrace",
                                         "context"};
/* Readers know the events of the last two, which are other profilers', by their names. */
static const char OWN_PACKAGES[] = " java jdk ijen profiler datadog ";

static const char *const KINDS[] = {
    [EVENT_FIELD_LONG] = "long", [EVENT_FIELD_DOUBLE] = "double", [EVENT_FIELD_TEXT] = "text"};

struct ijen_event_type {
    struct event_type type;
    struct event_field fields[1 + CUSTOM_MAX_FIELDS]; /* The first is `event`, the type's name. */
    char name[CUSTOM_NAME_BYTES];
    char field_names[CUSTOM_MAX_FIELDS][CUSTOM_NAME_BYTES];
    /* An application that is deployed again may bring other fields under the same name, and a
     * recording can have only one form. The first type of the name says which. */
    struct ijen_event_type *first_of_name;
    const struct ijen_event_type *_Atomic in_recording;
};

static struct {
    pthread_mutex_t lock; /* For adding. */
    struct ijen_event_type *types[SINK_CUSTOM_TYPES];
    _Atomic size_t count;
    struct quality *quality;
    atomic_bool has_warned;
} custom = {.lock = PTHREAD_MUTEX_INITIALIZER};

enum { PER_SECOND = 1000, BURST = 10000, WANTED_FACTOR = 16 };

/* A sum loses their fields, so they may fill more of the lanes than other operations. */
static struct tally omitted = {NULL, &CUSTOM_SUMMARY, .bearable_backlog = 6};

static bool is_among(const char *words, const char *word, size_t size) {
    char spaced[CUSTOM_NAME_BYTES + 2];
    snprintf(spaced, sizeof spaced, " %.*s ", (int)size, word);
    return strstr(words, spaced) != NULL;
}

static bool is_identifier(const char *word, size_t size) {
    return size > 0 && size < CUSTOM_NAME_BYTES && strchr(LETTERS, word[0]) &&
           strspn(word, LETTERS "0123456789_") == size && !is_among(KEYWORDS, word, size);
}

static bool check_name(const char *name, struct error *err) {
    size_t size = strcspn(name, ".");
    bool is_valid = strlen(name) < CUSTOM_NAME_BYTES && !is_among(OWN_PACKAGES, name, size);
    for (const char *part = name; is_valid; part += size + 1) {
        size = strcspn(part, ".");
        is_valid = is_identifier(part, size);
        if (is_valid && !part[size])
            return true;
    }
    return error_set(err, ERR_USAGE,
                     "'%.200s' cannot name an event type; name it like a Java class, as in "
                     "shop.Order, and outside java, jdk, ijen, profiler and datadog",
                     name);
}

static bool add_field(struct ijen_event_type *type, const char *text, size_t size,
                      struct error *err) {
    size_t count = type->type.fields.count;
    size_t name_size = strcspn(text, ":,");
    if (count > CUSTOM_MAX_FIELDS)
        return error_set(err, ERR_USAGE, "it has more than %d fields", CUSTOM_MAX_FIELDS);
    size_t kind = 0;
    struct bytes kind_name = {(const uint8_t *)text + name_size + 1, size - name_size - 1};
    while (name_size < size && kind < COUNT_OF(KINDS) && !bytes_are(kind_name, KINDS[kind]))
        kind++;
    if (name_size == size || kind == COUNT_OF(KINDS) || !is_identifier(text, name_size))
        return error_set(err, ERR_USAGE,
                         "'%.*s' is no field; write NAME:long, NAME:double or NAME:text, with a "
                         "name as in Java",
                         (int)min_u64(size, 200), text);
    char *name = memcpy(type->field_names[count - 1], text, name_size);
    bool is_taken = false; /* SQL's columns have no case. */
    for (size_t i = 0; i < COUNT_OF(OWN_FIELDS); i++)
        is_taken |= same_but_for_case(OWN_FIELDS[i], name);
    for (size_t i = 0; i < count; i++)
        is_taken |= same_but_for_case(type->fields[i].name, name);
    if (is_taken)
        return error_set(err, ERR_USAGE, "it has a field %s already; choose another name", name);
    type->fields[type->type.fields.count++] = (struct event_field){
        name, name, (enum event_field_type)kind, .offset = count * sizeof(union event_value)};
    return true;
}

static bool parse(struct ijen_event_type *type, const char *name, const char *fields,
                  struct error *err) {
    if (!check_name(name, err))
        return false;
    memcpy(type->name, name, strlen(name));
    type->type = CUSTOM_SUMMARY;
    type->type.name = type->type.label = type->name;
    type->type.category = "Application";
    type->type.fields.items = type->fields;
    type->type.fields.count = 1;
    type->fields[0] = CUSTOM_SUMMARY.fields.items[0];
    type->fields[0].offset = 0;
    for (const char *at = fields; *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        if (!add_field(type, at, strcspn(at, ","), err))
            return error_prefix(err, "event type %s", name);
    }
    return true;
}

static bool has_same_fields(const struct ijen_event_type *a, const struct ijen_event_type *b) {
    bool is_same = memcmp(a->field_names, b->field_names, sizeof a->field_names) == 0;
    for (size_t i = 0; i < a->type.fields.count; i++)
        is_same &= a->fields[i].type == b->fields[i].type;
    return is_same;
}

/* Gives an equal one where there is one, and NULL when there is no room. */
static const struct ijen_event_type *keep(struct ijen_event_type *type) {
    type->first_of_name = type;
    for (size_t i = 0; i < custom.count; i++) {
        const struct ijen_event_type *other = custom.types[i];
        if (strcmp(other->name, type->name) != 0)
            continue;
        if (has_same_fields(type, other))
            return other;
        type->first_of_name = other->first_of_name;
    }
    if (custom.count == SINK_CUSTOM_TYPES)
        return NULL;
    custom.types[custom.count] = type;
    custom.count++;
    return type;
}

const struct ijen_event_type *custom_define(const char *name, const char *fields,
                                            struct error *err) {
    struct ijen_event_type *type = calloc(1, sizeof *type);
    const struct ijen_event_type *kept = NULL;
    if (!type) {
        error_set(err, ERR_LIMIT, "out of memory");
    } else if (parse(type, name ? name : "", fields ? fields : "", err)) {
        pthread_mutex_lock(&custom.lock);
        kept = keep(type);
        pthread_mutex_unlock(&custom.lock);
        if (!kept)
            error_set(err, ERR_LIMIT,
                      "there are %d event types already, so %s is left out; use fewer types, and a "
                      "field for what varies",
                      SINK_CUSTOM_TYPES, name);
    }
    if (kept != type)
        free(type);
    return kept;
}

size_t custom_field_count(const struct ijen_event_type *type) {
    return type->type.fields.count - 1;
}

static bool is_the_recordings_form(const struct ijen_event_type *type) {
    const struct ijen_event_type *form = type->first_of_name->in_recording;
    if (!form && atomic_compare_exchange_strong(&type->first_of_name->in_recording, &form, type))
        return true;
    if (form != type && !atomic_exchange(&custom.has_warned, true))
        quality_note(custom.quality, "warning",
                     "two event types are named %s; those with the later fields are only counted",
                     type->name);
    return form == type;
}

void custom_emit(const struct ijen_event_type *type, const union event_value *values,
                 bool is_from_java) {
    struct gate_door *door = gate_enter();
    if (!door)
        return;
    struct operation operation = {NULL, type->name, .start_ns = clock_now_ns(),
                                  .caller = is_from_java ? CALLER_IS_JAVA : CALLER_IS_NATIVE};
    union event_value payload[1 + CUSTOM_MAX_FIELDS] = {{.text = type->name}};
    for (size_t i = 0; i < custom_field_count(type); i++)
        payload[1 + i] = values[i];
    struct emission event = {&type->type, payload, operation.start_ns, .is_exact = true};
    if (omitted.state && !is_the_recordings_form(type))
        tally_sum(&omitted, &operation);
    else if (omitted.state && tally_offer(&omitted, &operation))
        tally_emit(&omitted, &operation, &event);
    gate_leave(door);
}

bool custom_start(const struct source_run *run, struct error *err) {
    bool is_wanted = plan_wants_detail(run->plan, SOURCE_ID_API);
    omitted.per_second = PER_SECOND * (is_wanted ? WANTED_FACTOR : 1);
    omitted.burst = BURST * (is_wanted ? WANTED_FACTOR : 1);
    custom.quality = run->quality;
    custom.has_warned = false;
    for (size_t i = 0; i < custom.count; i++)
        custom.types[i]->in_recording = NULL;
    return tally_start(&omitted, err);
}

bool custom_take(struct sink *sink, const struct sample *sample) {
    const struct event_type *type = sample->event.type;
    if (type == &CUSTOM_SUMMARY || type->profile != CUSTOM_SUMMARY.profile)
        return tally_take(&omitted, sink, sample);
    size_t number = 0;
    while (&custom.types[number]->type != type)
        number++;
    sink_declare_custom(sink, number, type);
    struct kept_stack *stack = sink_keep_stack(sink, sample);
    struct emission place = sample->event;
    place.payload = &(struct operation_payload){.target = type->name};
    tally_remember(&omitted, &place, stack);
    sink_write(sink, &sample->event, stack);
    kept_stack_release(stack);
    return true;
}

void custom_flush(struct sink *sink) {
    tally_flush(&omitted, sink);
}

void custom_release(void) {
    tally_release(&omitted);
}
