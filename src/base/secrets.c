#include "base/secrets.h"

enum { MAX_NAME_BYTES = 128, MIN_KNOWN_BYTES = 6 };

/* A name is put in lower case, with a space at each end and between its words. */
static const char *const SIGNS[] = {
    "passw",  "passphrase", "pass ",  "pwd ",  "secret",         "token ",  "tokens ",
    "key ",   "keys ",      "creden", "creds", "auth ",          "oauth",   "authorization",
    "bearer", "signature",  " sig ",  "jaas ", "cookie",         " jwt ",   " dsn ",
    " salt ", " pin ",      " pw ",   " pat ", "connection str", "webhook",
};

static bool is_lower(uint8_t c) {
    return c >= 'a' && c <= 'z';
}

static bool is_upper(uint8_t c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_among(char c, const char *set) {
    return c && strchr(set, c);
}

static bool is_in_name(char c) {
    return is_lower((uint8_t)c) || is_upper((uint8_t)c) || is_among(c, "0123456789._-");
}

bool secrets_is_name(struct bytes name) {
    if (bytes_equal(name, bytes_of("PWD")) || bytes_equal(name, bytes_of("OLDPWD")))
        return false;
    char words[2 * MAX_NAME_BYTES + 3] = " ";
    size_t size = 1;
    for (size_t i = name.size - min_u64(name.size, MAX_NAME_BYTES); i < name.size; i++) {
        uint8_t c = name.data[i];
        if (i > 0 && is_upper(c) && is_lower(name.data[i - 1]))
            words[size++] = ' ';
        words[size++] = (char)(is_upper(c) ? c - 'A' + 'a' : is_lower(c) ? c : ' ');
    }
    words[size] = ' ';
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        if (strstr(words, SIGNS[i]))
            return true;
    }
    return false;
}

void secrets_learn(struct secrets *secrets, struct bytes words) {
    bool is_announced = false;
    for (size_t at = 0, size; at < words.size; at += size + 1) {
        const char *word = (const char *)words.data + at;
        size = strnlen(word, words.size - at);
        const char *equals = memchr(word, '=', size);
        struct bytes name = {(const uint8_t *)word, equals ? (size_t)(equals - word) : size};
        bool is_secret = secrets_is_name(name);
        const char *value = is_announced && word[0] != '-' ? word
                            : equals && is_secret          ? equals + 1
                                                           : word + size;
        size_t value_size = (size_t)(word + size - value);
        /* A short value, or a path, would turn up in innocent places. */
        if (value_size >= MIN_KNOWN_BYTES && value[0] != '/') {
            buffer_append(&secrets->known, value, value_size);
            buffer_append_byte(&secrets->known, 0);
        }
        is_announced = is_secret && !equals && word[0] == '-';
    }
}

/* The length of the longest known value that starts here, or 0. */
static size_t known_at(const struct secrets *secrets, const char *at) {
    const char *known = (const char *)secrets->known.data;
    size_t longest = 0;
    for (size_t i = 0, size; i < secrets->known.size; i += size + 1) {
        size = strnlen(known + i, secrets->known.size - i);
        if (known[i] == *at && size > longest && strncmp(at, known + i, size) == 0)
            longest = size;
    }
    return longest;
}

/* The length of what leads from the end of a secret's name to its value, or 0 when none follows. */
static size_t separator_after(const char *name, const char *end) {
    const char *at = end + is_among(*end, "\"'");
    if (*at == '=')
        return (size_t)(at + 1 - end);
    /* A bare colon more likely separates paths. */
    if (*at == ':' && (at > end || at[1] == ' '))
        return (size_t)(at + 1 - end) + strspn(at + 1, " ");
    bool takes_next_word = name[0] == '-' || text_starts_with(name, "Bearer ");
    return takes_next_word && *end == ' ' && end[1] != '-';
}

static size_t value_size_at(const struct secrets *secrets, const char *at) {
    const char *closing = is_among(*at, "\"'") ? strchr(at + 1, *at) : NULL;
    if (closing)
        return (size_t)(closing + 1 - at);
    size_t size = known_at(secrets, at);
    if (text_starts_with(at, "Bearer ") || text_starts_with(at, "Basic "))
        size = max_u64(size, strcspn(at, " ") + 1);
    return size + strcspn(at + size, " \t\r\n");
}

/* At the "://" of a URL. Returns the length of the password, and of what precedes it. */
static size_t password_in_url(const char *at, size_t *lead) {
    const char *start = at + strlen("://");
    const char *colon = start + strcspn(start, ":/@ ");
    const char *last_at = NULL;
    for (const char *c = colon; *colon == ':' && *c && *c != ' ' && !(*c == '/' && last_at); c++)
        last_at = *c == '@' ? c : last_at;
    *lead = (size_t)(colon + 1 - at);
    return last_at ? (size_t)(last_at - colon - 1) : 0;
}

void secrets_redact(const struct secrets *secrets, struct buffer *text) {
    struct buffer out = {0};
    const char *start = buffer_text(text);
    for (const char *at = start; *at;) {
        size_t lead = 0;
        size_t hidden = known_at(secrets, at);
        if (!hidden && text_starts_with(at, "://")) {
            hidden = password_in_url(at, &lead);
        } else if (!hidden && is_in_name(*at) && (at == start || !is_in_name(at[-1]))) {
            while (is_in_name(at[lead]))
                lead++;
            size_t separator = separator_after(at, at + lead);
            if (separator && secrets_is_name((struct bytes){(const uint8_t *)at, lead}))
                hidden = value_size_at(secrets, at + lead + separator);
            lead += separator;
        }
        lead = hidden ? lead : 1;
        buffer_append(&out, at, lead);
        if (hidden)
            buffer_append(&out, SECRETS_MARK, strlen(SECRETS_MARK));
        at += lead + hidden;
    }
    out.size = out.failed || secrets->known.failed ? 0 : out.size;
    buffer_free(text);
    *text = out;
}

struct bytes secrets_before_query(const char *text) {
    bool is_in_path = false;
    size_t size = 0;
    for (; text[size] && !(is_in_path && is_among(text[size], "?;")); size++)
        is_in_path = text[size] == '/' || (is_in_path && text[size] != ' ');
    return (struct bytes){(const uint8_t *)text, size};
}

void secrets_free(struct secrets *secrets) {
    buffer_free(&secrets->known);
}
