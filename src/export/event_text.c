#include "export/event_text.h"

#include "base/units.h"
#include "export/event_json.h"
#include "query/moment.h"

#include <inttypes.h>

enum { INDENT = 2 };

struct printer {
    const struct terminal *terminal;
    FILE *out;
    size_t frames;
    struct event_walk walk;
    struct buffer text;
    struct error *err;
};

static bool is_of_type(struct jfr_value value, const char *name) {
    return !value.is_array && strcmp(value.type->name, name) == 0;
}

static void write_short_form(struct printer *printer, struct jfr_value value, const char *quote) {
    printer->text.size = 0;
    if (!jfr_text(value, &printer->text)) {
        fputs("null", printer->out);
        return;
    }
    fputs(quote, printer->out);
    terminal_write(printer->terminal, buffer_text(&printer->text), STYLE_PLAIN);
    fputs(quote, printer->out);
}

static void write_number(FILE *out, struct jfr_value value) {
    const struct jfr_field *field = value.field;
    enum jfr_kind kind = value.type->kind;
    int64_t integer;
    double real;
    if (!jfr_integer(value, &integer) || !jfr_number(value, &real)) {
        fputs("null", out);
        return;
    }
    if (kind == JFR_BOOLEAN)
        fputs(integer ? "true" : "false", out);
    else if (field->unit == JFR_TIMESTAMP)
        fputs(integer == 0 ? "null" : moment_format(integer).text, out);
    else if (field->unit == JFR_TIMESPAN)
        fputs(integer == INT64_MAX ? "forever" : units_format(UNIT_NANOSECONDS, integer).text, out);
    else if (field->unit == JFR_BYTES)
        fputs(units_format(UNIT_BYTES, integer).text, out);
    else if (field->unit == JFR_RATIO)
        fprintf(out, "%.2f%%", 100 * real);
    else if (field->unit == JFR_ADDRESS)
        fprintf(out, "0x%" PRIx64, (uint64_t)integer);
    else if (kind == JFR_FLOAT || kind == JFR_DOUBLE)
        fprintf(out, "%.*g", kind == JFR_FLOAT ? 7 : 15, real);
    else if (field->is_unsigned)
        fprintf(out, "%" PRIu64, (uint64_t)integer);
    else
        fprintf(out, "%" PRId64, integer);
    if (field->per_second)
        fputs(field->unit == JFR_PLAIN ? " Hz" : "/s", out);
}

static void write_thread(struct printer *printer, struct jfr_value thread) {
    int64_t os_id = jfr_integer_or(jfr_get(thread, "osThreadId"), 0);
    int64_t java_id = jfr_integer_or(jfr_get(thread, "javaThreadId"), 0);
    write_short_form(printer, thread, "\"");
    if (os_id > 0)
        fprintf(printer->out, " tid=%" PRId64, os_id);
    if (java_id > 0)
        fprintf(printer->out, " java_id=%" PRId64, java_id);
    if (jfr_integer_or(jfr_get(thread, "virtual"), 0))
        fputs(" virtual", printer->out);
}

static void new_line(const struct printer *printer, size_t depth) {
    fputc('\n', printer->out);
    terminal_pad(printer->terminal, depth * INDENT);
}

static void write_stack(struct printer *printer, struct jfr_value trace) {
    struct jfr_members frames = jfr_members_of(jfr_get(trace, "frames"));
    struct jfr_value frame;
    fputc('[', printer->out);
    while (frames.next < printer->frames && jfr_members_next(&frames, &frame)) {
        int64_t line = jfr_integer_or(jfr_get(frame, "lineNumber"), 0);
        new_line(printer, printer->walk.depth + 1);
        write_short_form(printer, jfr_get(frame, "method"), "");
        if (line > 0)
            fprintf(printer->out, ":%" PRId64, line);
    }
    if (frames.next < frames.count) {
        new_line(printer, printer->walk.depth + 1);
        fprintf(printer->out, "... %" PRIu64 " more", frames.count - frames.next);
    }
    new_line(printer, printer->walk.depth);
    fputc(']', printer->out);
}

static bool write_value(struct printer *printer, struct jfr_value value);

static bool write_members(struct printer *printer, struct jfr_value value) {
    if (!event_walk_enter(&printer->walk, value, printer->err))
        return false;
    struct jfr_members members = jfr_members_of(value);
    fputc(value.is_array ? '[' : '{', printer->out);
    for (struct jfr_value member; jfr_members_next(&members, &member);) {
        new_line(printer, printer->walk.depth);
        if (!value.is_array) {
            terminal_write(printer->terminal, member.field->name, STYLE_FAINT);
            fputs(" = ", printer->out);
        }
        if (!write_value(printer, member))
            return false;
    }
    event_walk_leave(&printer->walk);
    if (members.count > 0)
        new_line(printer, printer->walk.depth);
    fputc(value.is_array ? ']' : '}', printer->out);
    return true;
}

static bool write_value(struct printer *printer, struct jfr_value value) {
    if (jfr_is_null(value))
        fputs("null", printer->out);
    else if (is_of_type(value, "java.lang.Thread"))
        write_thread(printer, value);
    else if (is_of_type(value, "jdk.types.StackTrace"))
        write_stack(printer, value);
    else if (event_value_has_short_form(value))
        write_short_form(printer, value, value.type->kind == JFR_STRUCT ? "" : "\"");
    else if (value.is_array || value.type->kind == JFR_STRUCT)
        return write_members(printer, value);
    else
        write_number(printer->out, value);
    return true;
}

bool event_text_write(const struct terminal *terminal, struct jfr_value event, size_t frames,
                      struct error *err) {
    struct printer printer = {terminal, terminal->out, frames, .err = err};
    terminal_write(terminal, event.type->file_name, STYLE_TITLE);
    fputc(' ', printer.out);
    bool ok = write_members(&printer, event);
    fputs("\n\n", printer.out);
    buffer_free(&printer.text);
    return ok;
}
