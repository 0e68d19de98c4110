#include "agent/requests/folding.h"

enum {
    MAX_METHOD_BYTES = 20,
    MAX_EXTENSION_BYTES = 5,
    MAX_WORD_BYTES = 48,
    MAX_WORD_DIGITS = 3, /* As in "sha256". */
    LEAST_HASH_BYTES = 7,
    LEAST_TOKEN_BYTES = 16,
};

#define CUT "..."

struct name {
    char *text;
    size_t size;
    bool is_cut;
};

static ALWAYS_INLINE void put(struct name *name, const char *text, size_t size) {
    size_t room = name->is_cut ? 0 : ENDPOINT_NAME_BYTES - sizeof CUT - name->size;
    if (size > room) {
        name->is_cut = true;
        for (size = room; size > 0 && ((uint8_t)text[size] & 0xc0) == 0x80;)
            size--;
    }
    char *to = name->text + name->size;
    name->size += size;
    for (size_t i = 0; i < size; i++)
        to[i] = (char)((uint8_t)text[i] < ' ' || text[i] == 0x7f ? '_' : text[i]);
}

static struct name begin(const char *method, char *text) {
    struct name name = {text};
    if (!method || !method[0])
        return name;
    size_t size = 0;
    while (size <= MAX_METHOD_BYTES && method[size] > ' ' && method[size] != '/')
        size++;
    bool is_word = size <= MAX_METHOD_BYTES && !method[size];
    put(&name, is_word ? method : "OTHER", is_word ? size : strlen("OTHER"));
    put(&name, " ", 1);
    return name;
}

static void finish(struct name *name) {
    memcpy(name->text + name->size, name->is_cut ? CUT : "", name->is_cut ? sizeof CUT : 1);
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool is_separator(char c) {
    return c == '-' || c == '_';
}

/* As in "17-my-title", "17:cancel" and "order-17". A phrase may end in a digit, as in "best-of-5".
 */
static bool has_own_number(const char *text, size_t size) {
    size_t lead = 0;
    while (lead < size && is_digit(text[lead]))
        lead++;
    if (lead > 0 && lead < size && !is_letter(text[lead]))
        return true;
    size_t stem = size;
    while (stem > 0 && is_digit(text[stem - 1]))
        stem--;
    if (stem == size || stem == 0 || !is_separator(text[stem - 1]))
        return false;
    return size - stem > 1 || !memchr(text, text[stem - 1], stem - 1);
}

static bool is_id(const char *text, size_t size) {
    size_t digits = 0;
    size_t letters = 0;
    size_t hex_letters = 0;
    size_t capitals = 0;
    size_t digit_runs = 0;
    for (size_t i = 0; i < size; i++) {
        if (is_letter(text[i])) {
            letters++;
            hex_letters += (text[i] | 0x20) <= 'f';
            capitals += text[i] <= 'Z';
        } else if (is_digit(text[i])) {
            digits++;
            digit_runs += i == 0 || !is_digit(text[i - 1]);
        } else if (text[i] == '@' || text[i] == '%' || text[i] == '=') {
            return true; /* An address, or what a user typed. */
        }
    }
    if (size > MAX_WORD_BYTES || digits > MAX_WORD_DIGITS ||
        (digits > 0 && (letters == 0 || has_own_number(text, size))))
        return true;
    if (letters > 0 && letters == hex_letters)
        return size >= (digits > 0 ? LEAST_HASH_BYTES : LEAST_TOKEN_BYTES);
    /* Words in camel case have fewer capitals than random text has. */
    if (size >= LEAST_TOKEN_BYTES && capitals < letters && capitals * 3 > letters)
        return true;
    return digit_runs > 2 && size >= LEAST_HASH_BYTES;
}

static void put_segment(struct name *name, const char *text, size_t size) {
    size_t stem = size;
    while (stem > 0 && size - stem < MAX_EXTENSION_BYTES && is_letter(text[stem - 1]))
        stem--;
    stem = stem > 1 && stem < size && text[stem - 1] == '.' ? stem - 1 : size;
    if (!is_id(text, stem)) {
        put(name, text, size);
        return;
    }
    put(name, FOLDED_SEGMENT, strlen(FOLDED_SEGMENT));
    if (!memchr(text, '@', stem))
        put(name, text + stem, size - stem);
}

static bool ends_path(char c) {
    return c == 0 || c == '?' || c == '#';
}

static const char *without_host(const char *path) {
    const char *at = path;
    while (is_letter(*at))
        at++;
    return at > path && text_starts_with(at, "://") ? at + 3 + strcspn(at + 3, "/?#") : path;
}

void folding_path(const char *method, const char *path, char out[ENDPOINT_NAME_BYTES]) {
    struct name name = begin(method, out);
    const char *at = without_host(path ? path : "");
    do {
        at += *at == '/';
        const char *start = at;
        while (*at >= 'a' && *at <= 'z')
            at++;
        const char *word_end = at;
        while (!ends_path(*at) && *at != '/' && *at != ';')
            at++;
        if (at > start || *at != '/') {
            put(&name, "/", 1);
            /* Most segments are short and plain words, which no rule folds. */
            if (at == word_end && at - start < LEAST_TOKEN_BYTES)
                put(&name, start, (size_t)(at - start));
            else
                put_segment(&name, start, (size_t)(at - start));
        }
        while (!ends_path(*at) && *at != '/')
            at++;
    } while (*at == '/' && !name.is_cut);
    finish(&name);
}

void folding_literal(const char *method, const char *text, char out[ENDPOINT_NAME_BYTES]) {
    struct name name = begin(method, out);
    text = text && text[0] ? text : "(unnamed)";
    put(&name, text, strnlen(text, ENDPOINT_NAME_BYTES));
    finish(&name);
}
