#include "attach/launch_line.h"

#include "attach/perfdata.h"
#include "os/file.h"
#include "os/process.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_TEXT_BYTES = 16 * 1024 * 1024, MAX_FILES = 32 };

static const struct {
    const char *word;
    size_t offset;
    bool value;
} FLAGS[] = {
    {"-XX:+DisableAttachMechanism", offsetof(struct launch_line, attach_disabled), true},
    {"-XX:-DisableAttachMechanism", offsetof(struct launch_line, attach_disabled), false},
    {"-XX:-EnableDynamicAgentLoading", offsetof(struct launch_line, agent_loading_disabled), true},
    {"-XX:+EnableDynamicAgentLoading", offsetof(struct launch_line, agent_loading_disabled), false},
    {"-XX:-FlightRecorder", offsetof(struct launch_line, recorder_disabled), true},
    {"-XX:+FlightRecorder", offsetof(struct launch_line, recorder_disabled), false},
    {"-XX:-OmitStackTraceInFastThrow", offsetof(struct launch_line, makes_every_exception), true},
    {"-XX:+OmitStackTraceInFastThrow", offsetof(struct launch_line, makes_every_exception), false},
    {"-Xrs", offsetof(struct launch_line, signals_reduced), true},
    {"-XX:+ReduceSignalUsage", offsetof(struct launch_line, signals_reduced), true},
    {"-XX:-ReduceSignalUsage", offsetof(struct launch_line, signals_reduced), false},
};

/* The launcher's options whose value is the next word (IsWhiteSpaceOption in libjli/java.c). */
static const char *const OPTIONS_WITH_VALUE[] = {
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--add-modules",
    "--upgrade-module-path",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--source",
    "--describe-module",
    "--enable-native-access",
    "-d",
};

/* Words that name a file of further words, and what the JVM puts before each of those. */
static const struct {
    const char *prefix;
    const char *implied;
} FILE_OPTIONS[] = {{"@", ""}, {"-XX:VMOptionsFile=", ""}, {"-XX:Flags=", "-XX:"}};

struct scan {
    pid_t pid;
    struct launch_line line;
    bool seeks_name; /* The words are the `java` launcher's, and its options end at the name. */
    bool skips_next;
    bool has_ended;
    unsigned files_read;
};

static void scan_text(struct scan *scan, const char *text, const char *implied);

static bool scan_file_option(struct scan *scan, const char *word) {
    for (size_t i = 0; i < COUNT_OF(FILE_OPTIONS); i++) {
        if (!text_starts_with(word, FILE_OPTIONS[i].prefix))
            continue;
        struct buffer text = {0};
        const char *path = word + strlen(FILE_OPTIONS[i].prefix);
        if (scan->files_read++ < MAX_FILES &&
            file_read(process_view_of(scan->pid, path).text, MAX_TEXT_BYTES, &text)) {
            scan_text(scan, buffer_text(&text), FILE_OPTIONS[i].implied);
        } else if (word[0] == '@') {
            /* The name may have been in it, and then the next word is an argument. */
            scan->has_ended = scan->seeks_name;
        }
        buffer_free(&text);
        return true;
    }
    return false;
}

static void scan_word(struct scan *scan, const char *word) {
    if (scan->has_ended || scan_file_option(scan, word))
        return;
    if (scan->skips_next) {
        scan->skips_next = false;
        return;
    }
    if (text_starts_with(word, "-J-")) /* How javac and the JDK's other tools take them. */
        word += 2;
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++) {
        if (strcmp(FLAGS[i].word, word) == 0)
            *((bool *)&scan->line + FLAGS[i].offset) = FLAGS[i].value;
    }
    if (!scan->seeks_name)
        return;
    for (size_t i = 0; i < COUNT_OF(OPTIONS_WITH_VALUE); i++)
        scan->skips_next |= strcmp(OPTIONS_WITH_VALUE[i], word) == 0;
    bool names_module = text_starts_with(word, "--module=");
    if (word[0] != '-' || names_module) {
        snprintf(scan->line.name, sizeof scan->line.name, "%s",
                 names_module ? strchr(word, '=') + 1 : word);
        scan->has_ended = true;
    }
}

/* Splits at white space outside quotes. A # at the start of a word begins a comment. */
static void scan_text(struct scan *scan, const char *text, const char *implied) {
    static const char SPACE[] = " \t\r\n\f";
    struct buffer word = {0};
    for (text += strspn(text, SPACE); *text; text += strspn(text, SPACE)) {
        if (*text == '#') {
            text += strcspn(text, "\n");
            continue;
        }
        word.size = 0;
        buffer_printf(&word, "%s", implied);
        for (char quote = 0; *text && (quote || !strchr(SPACE, *text)); text++) {
            if (quote && *text == '\\' && text[1])
                buffer_append(&word, ++text, 1);
            else if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                buffer_append(&word, text, 1);
        }
        scan_word(scan, buffer_text(&word));
    }
    buffer_free(&word);
}

static void scan_variable(struct scan *scan, struct buffer *environment, const char *assignment) {
    const char *all = buffer_text(environment);
    for (const char *at = all; at < all + environment->size; at += strlen(at) + 1) {
        if (text_starts_with(at, assignment))
            scan_text(scan, at + strlen(assignment), "");
    }
}

static bool is_java_launcher(pid_t pid) {
    char program[PATH_MAX] = "";
    if (readlink(process_entry(pid, "exe").text, program, sizeof program - 1) < 0)
        return false;
    const char *name = file_base_name(program);
    return strcmp(name, "java") == 0 || strcmp(name, "java (deleted)") == 0;
}

static void scan_command_line(struct scan *scan, struct buffer *environment) {
    struct buffer words = {0};
    scan->seeks_name = is_java_launcher(scan->pid);
    if (scan->seeks_name)
        scan_variable(scan, environment, "JDK_JAVA_OPTIONS=");
    if (file_read(process_entry(scan->pid, "cmdline").text, MAX_TEXT_BYTES, &words)) {
        const char *all = buffer_text(&words);
        for (const char *at = all + strlen(all) + 1; at < all + words.size; at += strlen(at) + 1)
            scan_word(scan, at);
    }
    buffer_free(&words);
    scan->seeks_name = scan->skips_next = scan->has_ended = false;
}

struct launch_line launch_line_read(pid_t pid, struct bytes perfdata) {
    struct scan scan = {.pid = pid};
    /* All that a program which embeds the JVM shows, but cut off at 1,024 bytes. */
    const char *published = perfdata_text(perfdata, "java.rt.vmArgs");
    scan_text(&scan, published ? published : "", "");

    struct buffer environment = {0};
    if (!file_read(process_entry(pid, "environ").text, MAX_TEXT_BYTES, &environment))
        environment.size = 0;
    /* In the JVM's order, where the last setting wins. */
    scan_variable(&scan, &environment, "JAVA_TOOL_OPTIONS=");
    scan_command_line(&scan, &environment);
    scan_variable(&scan, &environment, "_JAVA_OPTIONS=");
    buffer_free(&environment);

    const char *capabilities = perfdata_text(perfdata, "sun.rt.jvmCapabilities");
    if (capabilities && capabilities[0])
        scan.line.attach_disabled = capabilities[0] == '0';
    const char *command = perfdata_text(perfdata, "sun.rt.javaCommand");
    if (command && !scan.line.name[0])
        snprintf(scan.line.name, sizeof scan.line.name, "%.*s", (int)strcspn(command, " "),
                 command);
    process_make_printable(scan.line.name);
    return scan.line;
}
