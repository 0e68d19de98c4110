#include "query/moment.h"

#include "base/units.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

enum { LAST_YEAR = 2200 };

struct clock_time {
    struct tm fields;
    int64_t fraction_ns;
    bool has_zone;
    long zone_seconds;
};

static bool parse_time_of_day(const char *text, struct clock_time *time) {
    const char *rest = strptime(text, "%H:%M:%S", &time->fields);
    rest = rest ? rest : strptime(text, "%H:%M", &time->fields);
    if (!rest)
        return false;
    if (*rest == '.' || *rest == ',') {
        for (int64_t place = NS_PER_S / 10; isdigit((unsigned char)*++rest); place /= 10)
            time->fraction_ns += place * (*rest - '0');
    }
    if (*rest == 0)
        return true;
    struct tm zone = {0};
    rest = strptime(rest, " %z", &zone);
    time->has_zone = true;
    time->zone_seconds = zone.tm_gmtoff;
    return rest && *rest == 0;
}

static int64_t to_epoch_ns(struct clock_time time) {
    time.fields.tm_isdst = -1;
    int64_t seconds =
        time.has_zone ? timegm(&time.fields) - time.zone_seconds : mktime(&time.fields);
    int64_t ns;
    return __builtin_mul_overflow(seconds, NS_PER_S, &ns) || ns > INT64_MAX - NS_PER_S
               ? INT64_MAX
               : ns + time.fraction_ns;
}

/* The first such time within the recording, or else the one that misses it by least. */
static int64_t on_nearest_day(struct clock_time time, int64_t start_ns, int64_t end_ns) {
    time_t start = start_ns / NS_PER_S;
    struct tm day;
    gmtime_r(&start, &day);
    time.fields.tm_year = day.tm_year;
    time.fields.tm_mon = day.tm_mon;
    int64_t best_ns = 0;
    double best_miss = 0;
    for (int days = -2; days <= 2; days++) {
        time.fields.tm_mday = day.tm_mday + days;
        int64_t ns = to_epoch_ns(time);
        double miss = ns < start_ns ? (double)start_ns - (double)ns
                      : ns > end_ns ? (double)ns - (double)end_ns
                                    : 0;
        if (days == -2 || miss < best_miss) {
            best_ns = ns;
            best_miss = miss;
        }
    }
    return best_ns;
}

static bool is_real_date(struct tm fields) {
    int day = fields.tm_mday;
    timegm(&fields);
    return fields.tm_mday == day && fields.tm_year >= 70 && fields.tm_year <= LAST_YEAR - 1900;
}

bool moment_parse(const char *text, int64_t start_ns, int64_t end_ns, int64_t *ns,
                  struct error *err) {
    struct clock_time time = {0};
    int64_t offset_ns;
    const char *rest = strptime(text, "%Y-%m-%d", &time.fields);
    if (rest && is_real_date(time.fields) &&
        (*rest == 0 || ((*rest == 'T' || *rest == ' ') && parse_time_of_day(rest + 1, &time)))) {
        *ns = to_epoch_ns(time);
        return true;
    }
    time = (struct clock_time){0};
    if (parse_time_of_day(text, &time)) {
        *ns = on_nearest_day(time, start_ns, end_ns);
        return true;
    }
    if (units_parse_duration(text + (*text == '-' || *text == '+'), NS_PER_S, &offset_ns, err)) {
        *ns = *text == '-' ? end_ns - offset_ns
                           : start_ns + (int64_t)min_u64(offset_ns, INT64_MAX - start_ns);
        return true;
    }
    return error_set(err, ERR_USAGE,
                     "'%s' is not a time; write an offset (30s, -5m), a time of day (14:05:30) or "
                     "a date (2026-03-01T14:05:30Z)",
                     text);
}

struct moment_text moment_format(int64_t ns) {
    struct moment_text out = {{0}};
    int64_t into_second_ns = (ns % NS_PER_S + NS_PER_S) % NS_PER_S;
    time_t seconds = ns / NS_PER_S - (ns % NS_PER_S < 0);
    struct tm fields;
    localtime_r(&seconds, &fields);
    size_t size = strftime(out.text, sizeof out.text, "%Y-%m-%d %H:%M:%S", &fields);
    snprintf(out.text + size, sizeof out.text - size, ".%03d", (int)(into_second_ns / NS_PER_MS));
    return out;
}
