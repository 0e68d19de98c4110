/* As jdk.jfr.internal.jfc.JFCParserHandler reads it: <event name> holds <setting name>VALUE, and
 * <control> only serves the tools that edit the file. */
#include "cli/jfc.h"

#include "base/arena.h"
#include "os/file.h"
#include "schema/options.h"
#include "schema/settings.h"

#include <expat.h>

#define WHITE_SPACE " \t\r\n"

enum { MAX_FILE_BYTES = 4 << 20, EVENT_DEPTH = 2, SETTING_DEPTH = 3 };

struct reader {
    XML_Parser parser;
    struct buffer *text;
    struct buffer event; /* EVENT#SETTING=VALUE#..., so far. */
    struct buffer value;
    size_t name_size;
    int depth;
    bool in_event, in_setting;
    const char *fault;
};

static void refuse(struct reader *reader, const char *fault) {
    reader->fault = reader->fault ? reader->fault : fault;
    XML_StopParser(reader->parser, XML_FALSE);
}

static const char *name_in(struct reader *reader, const char **attributes) {
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], "name") == 0 && attributes[1][0] && !strpbrk(attributes[1], "#="))
            return attributes[1];
    }
    refuse(reader, "an event or a setting needs a name, as in <event name=\"jdk.ClassLoad\">");
    return "";
}

static void on_start(void *context, const char *element, const char **attributes) {
    struct reader *reader = context;
    reader->depth++;
    if (reader->depth == 1 && strcmp(element, "configuration") != 0) {
        refuse(reader, "the outermost element must be <configuration>");
    } else if (reader->depth == EVENT_DEPTH && strcmp(element, "event") == 0) {
        reader->in_event = true;
        reader->event.size = 0;
        buffer_printf(&reader->event, "%s", name_in(reader, attributes));
        reader->name_size = reader->event.size;
    } else if (reader->in_event && reader->depth == SETTING_DEPTH &&
               strcmp(element, "setting") == 0) {
        reader->in_setting = true;
        reader->value.size = 0;
        buffer_printf(&reader->event, "#%s=", name_in(reader, attributes));
    }
}

static void on_text(void *context, const char *text, int size) {
    struct reader *reader = context;
    if (reader->in_setting)
        buffer_append(&reader->value, text, (size_t)size);
}

static void end_setting(struct reader *reader) {
    const char *value = buffer_text(&reader->value);
    value += strspn(value, WHITE_SPACE);
    size_t size = strlen(value);
    while (size > 0 && strchr(WHITE_SPACE, value[size - 1]))
        size--;
    if (strchr(value, '#'))
        refuse(reader, "a value cannot hold a #");
    buffer_append(&reader->event, value, size);
    reader->in_setting = false;
}

static void end_event(struct reader *reader) {
    reader->in_event = false;
    if (reader->event.size == reader->name_size)
        return;
    buffer_printf(reader->text, ",preset=");
    options_escape(reader->text, buffer_text(&reader->event));
}

static void on_end(void *context, const char *element) {
    (void)element;
    struct reader *reader = context;
    if (reader->in_setting && reader->depth == SETTING_DEPTH)
        end_setting(reader);
    else if (reader->in_event && reader->depth == EVENT_DEPTH)
        end_event(reader);
    reader->depth--;
}

/* XML allows nothing before its declaration, but editors leave blank lines there. */
static bool parse(struct reader *reader, struct bytes file, const char *path, struct error *err) {
    unsigned long lines_skipped = 0;
    for (; file.size > 1 && file.data[0] && file.data[1] && strchr(WHITE_SPACE, file.data[0]);
         file.size--)
        lines_skipped += *file.data++ == '\n';
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader->parser, on_text);
    if (XML_Parse(reader->parser, (const char *)file.data, (int)file.size, XML_TRUE) ==
        XML_STATUS_OK)
        return true;
    return error_set(err, ERR_USAGE,
                     "%s, line %lu: %s; `ijen list` shows what can be set, and the "
                     "JDK's lib/jfr/default.jfc is an example",
                     path, XML_GetCurrentLineNumber(reader->parser) + lines_skipped,
                     reader->fault ? reader->fault
                                   : XML_ErrorString(XML_GetErrorCode(reader->parser)));
}

bool jfc_read(const char *path, struct buffer *text, struct error *err) {
    struct buffer file = {0};
    struct reader reader = {XML_ParserCreate(NULL), text};
    memory_require(reader.parser != NULL);
    buffer_printf(text, "settings=none");
    bool ok = file_read(path, MAX_FILE_BYTES, &file);
    if (!ok) {
        error_errno(err, "cannot read the settings in %s", path);
        error_append(err, "; choose default, profile, none or a .jfc file");
        err->kind = ERR_USAGE;
    }
    ok = ok && parse(&reader, buffer_bytes(&file), path, err);
    memory_require(!text->failed && !reader.event.failed && !reader.value.failed);
    XML_ParserFree(reader.parser);
    buffer_free(&reader.event);
    buffer_free(&reader.value);
    buffer_free(&file);
    return ok;
}
