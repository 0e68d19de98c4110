#include "agent/recorder/quality.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct row {
    const char *metric;
    int64_t number;
    const char *text;
};

#define METRIC                                                                                     \
    EVENT_FIELD(struct row, metric, .name = "metric", .label = "Metric", .role = EVENT_ROLE_KEY)

static const struct event_type COUNT = {
    .name = "ijen.QualityCount",
    .label = "Profiler Count",
    .category = "Profiler",
    .fields = LIST(const struct event_field, METRIC,
                   EVENT_FIELD(struct row, number, .name = "amount", .label = "Increase",
                               .role = EVENT_ROLE_WEIGHT)),
};

static const struct event_type LEVEL = {
    .name = "ijen.QualityLevel",
    .label = "Profiler Level",
    .category = "Profiler",
    .fields = LIST(const struct event_field, METRIC,
                   EVENT_FIELD(struct row, number, .name = "level", .label = "Highest Level",
                               .role = EVENT_ROLE_GAUGE)),
};

static const struct event_type NOTE = {
    .name = "ijen.QualityNote",
    .label = "Profiler Note",
    .category = "Profiler",
    .fields = LIST(const struct event_field, METRIC,
                   EVENT_FIELD(struct row, text, .name = "text", .label = "Text")),
};

const struct event_type *const QUALITY_TYPES[QUALITY_TYPE_COUNT] = {&COUNT, &LEVEL, &NOTE};

/* The lock is held. NULL when there is no room for one more. */
static struct quality_metric *metric_of(struct quality *quality, const struct event_type *type,
                                        const char *name, const char *text) {
    for (size_t i = 0; i < quality->count; i++) {
        struct quality_metric *metric = &quality->metrics[i];
        if (metric->type == type && strcmp(metric->name, name) == 0 &&
            (!text || strcmp(metric->text, text) == 0))
            return metric;
    }
    if (quality->count == QUALITY_MAX_METRICS)
        return NULL;
    struct quality_metric *metric = &quality->metrics[quality->count];
    *metric =
        (struct quality_metric){.name = name, .type = type, .text = text ? strdup(text) : NULL};
    if (text && !metric->text)
        return NULL;
    quality->count++;
    return metric;
}

/* Adds the amount, then raises the value to the floor. */
static void update(struct quality *quality, const struct event_type *type, const char *name,
                   int64_t amount, int64_t floor) {
    pthread_mutex_lock(&quality->lock);
    struct quality_metric *metric = metric_of(quality, type, name, NULL);
    if (metric)
        metric->value = metric->value + amount > floor ? metric->value + amount : floor;
    pthread_mutex_unlock(&quality->lock);
}

void quality_add(struct quality *quality, const char *name, int64_t amount) {
    update(quality, &COUNT, name, amount, 0);
}

void quality_set_total(struct quality *quality, const char *name, int64_t total) {
    update(quality, &COUNT, name, 0, total);
}

void quality_level(struct quality *quality, const char *name, int64_t level) {
    update(quality, &LEVEL, name, 0, level);
}

void quality_note(struct quality *quality, const char *name, const char *format, ...) {
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    pthread_mutex_lock(&quality->lock);
    metric_of(quality, &NOTE, name, text);
    pthread_mutex_unlock(&quality->lock);
}

void quality_write(struct quality *quality, struct jfr_writer *writer, int64_t ticks) {
    pthread_mutex_lock(&quality->lock);
    for (size_t i = 0; i < quality->count; i++) {
        struct quality_metric *metric = &quality->metrics[i];
        if (metric->in_chunk && metric->value == metric->written)
            continue;
        struct row row = {metric->name, metric->value, metric->text};
        if (metric->type == &COUNT)
            row.number -= metric->written;
        jfr_writer_event(writer, metric->type, ticks, NULL, &row);
        metric->written = metric->value;
        metric->in_chunk = true;
    }
    pthread_mutex_unlock(&quality->lock);
}

void quality_begin_chunk(struct quality *quality) {
    pthread_mutex_lock(&quality->lock);
    for (size_t i = 0; i < quality->count; i++)
        quality->metrics[i].in_chunk = false;
    pthread_mutex_unlock(&quality->lock);
}

void quality_free(struct quality *quality) {
    for (size_t i = 0; i < quality->count; i++)
        free(quality->metrics[i].text);
    quality->count = 0;
}
