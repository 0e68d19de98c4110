/* What is redacted, and what is left. */
#include "base/secrets.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void names_tell_secrets(void **state) {
    (void)state;
    static const char *const SECRET[] = {
        "DB_PASSWORD",       "MYSQL_PWD",  "javax.net.ssl.keyStorePassword",
        "AWS_ACCESS_KEY_ID", "apiKey",     "GITHUB_TOKEN",
        "-storepass",        "SENTRY_DSN", "sasl.jaas.config",
        "--credentials"};
    static const char *const PLAIN[] = {
        "PATH", "PWD", "java.class.path", "author", "KEYBOARD", "tokenizer.model", "passenger", ""};
    for (size_t i = 0; i < COUNT_OF(SECRET); i++)
        assert_true(secrets_is_name(bytes_of(SECRET[i])));
    for (size_t i = 0; i < COUNT_OF(PLAIN); i++)
        assert_false(secrets_is_name(bytes_of(PLAIN[i])));
}

static void text_loses_only_its_secrets(void **state) {
    (void)state;
    static const char WORDS[] = "TOKEN=two words\0HOME=/home/ann\0--secret\0abcdefgh\0PIN=12";
    static const char *const CASES[][2] = {
        {"-Xmx1g -Dpassword=x -Da=b", "-Xmx1g -Dpassword=[redacted] -Da=b"},
        {"run --token x y", "run --token [redacted] y"},
        {"run --no-password --verbose", "run --no-password --verbose"},
        {"secret='a b' c", "secret=[redacted] c"},
        {"{\"apiKey\": \"a b\", \"n\": 1}", "{\"apiKey\": [redacted], \"n\": 1}"},
        {"-H Authorization: Bearer abc -v", "-H Authorization: [redacted] -v"},
        {"jdbc:pg://h/d?user=a&password=b -v", "jdbc:pg://h/d?user=a&password=[redacted] -v"},
        {"db://ann:p/ss@host/x", "db://ann:[redacted]@host/x"},
        {"db://ann:p@ss@host/x", "db://ann:[redacted]@host/x"},
        {"http://localhost:80/a", "http://localhost:80/a"},
        {"/opt/secret:/lib/a.jar", "/opt/secret:/lib/a.jar"},
        {"echo two words xabcdefghx 12", "echo [redacted] x[redacted]x 12"},
        {"password=", "password="},
        {"", ""},
    };
    struct secrets secrets = {0};
    secrets_learn(&secrets, (struct bytes){(const uint8_t *)WORDS, sizeof WORDS - 1});
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct buffer text = {0};
        buffer_printf(&text, "%s", CASES[i][0]);
        secrets_redact(&secrets, &text);
        assert_string_equal(buffer_text(&text), CASES[i][1]);
        buffer_free(&text);
    }
    secrets_free(&secrets);
}

static void a_url_in_a_name_loses_its_query(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"dw-23 - GET /find?card=4111 x", "dw-23 - GET /find"},
        {"fetch https://h/?k=v", "fetch https://h/"},
        {"/cart;jsessionid=AB/items", "/cart"},
        {"I/O worker; idle?", "I/O worker; idle?"},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_true(bytes_equal(secrets_before_query(CASES[i][0]), bytes_of(CASES[i][1])));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_tell_secrets),
        cmocka_unit_test(text_loses_only_its_secrets),
        cmocka_unit_test(a_url_in_a_name_loses_its_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
