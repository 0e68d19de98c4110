/* Statements without their literals. */
#include "agent/sources/sql/normal.h"
#include "base/buffer.h"
#include "base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { MYSQL = DIALECT_DOUBLE_QUOTED_STRINGS | DIALECT_MYSQL_COMMENTS };

static void read_latin1(const struct sql_input *input, size_t from, size_t count, uint16_t *to) {
    assert_true(from + count <= input->length);
    for (size_t i = 0; i < count; i++)
        to[i] = ((const uint8_t *)input->context)[from + i];
}

static struct normal_form form_of(const char *sql, unsigned dialects) {
    struct normal_form form;
    normal_form_of(&(struct sql_input){read_latin1, sql, strlen(sql), dialects}, &form);
    assert_int_equal(form.size, strlen(form.text));
    return form;
}

static const struct {
    const char *sql, *normal;
    uint32_t longest_list;
    unsigned dialects;
} CASES[] = {
    {"", ""},
    {"  select  a,b\n\tfrom t1  ", "select a,b from t1"},
    {"a = 1 and b=-2.5e-3 or c = .5 or d = 0xFF or e - 1",
     "a = ? and b=? or c = ? or d = ? or e - ?"},
    {"a = 'it''s' || N'x' || _utf8'y' || X'00' || DATE'2020-01-01'",
     "a = ? || ? || ? || ? || DATE?"},
    {"a = TRUE and b is true and c IS NULL", "a = ? and b is true and c IS NULL"},
    {"a = $1 and b = ?2 and c = :name and d = '1'::int",
     "a = ? and b = ? and c = :name and d = ?::int"},
    {"{call f(1, 'x', ?)}", "{call f(?, ?, ?)}"},
    /* Lists. */
    {"a IN (1)", "a IN (...)", 1},
    {"a in(?,?,?) and b not in ('x', 'y,z')", "a in (...) and b not in (...)", 3},
    {"(a, b) IN ((1, 2), (3, f(4, 5)))", "(a, b) IN (...)", 2},
    {"a IN ()", "a IN (...)"},
    {"a IN (SELECT b FROM t WHERE c IN (1, 2))", "a IN (SELECT b FROM t WHERE c IN (...))", 2},
    {"a IN ((select 1) union (select 2))", "a IN ((select ?) union (select ?))"},
    {"INSERT INTO t (a, b) VALUES (1, now()), (2, 'x') RETURNING a",
     "INSERT INTO t (a, b) VALUES (...) RETURNING a", 2},
    {"a = ANY(ARRAY[1, 2, 3]) and b[1] = 2", "a = ANY(ARRAY[...]) and b[?] = ?", 3},
    {"a IN (1, 2", "a IN (...)", 2},
    /* Comments. */
    {"a /* it's /* nested */ x */ b -- don't\nc // x\nd # x\ne", "a b c d e"},
    {"a/* never closed", "a"},
    {"a #> b, #temp", "a #> b, #temp"},
    {"a #x\nb", "a b", 0, MYSQL},
    /* Other quotes. */
    {"f($$it's$$, $tag$ $$ ' $tag$, v$session)", "f(?, ?, v$session)"},
    {"f(q'[it's]', nq'!a'b!', E'a\\'b', 'c:\\\\')", "f(?, ?, ?, ?)"},
    {"select \"Id\", `x y`, [z] from \"T\" where t.\"a\" = \"u\".\"b\"",
     "select \"Id\", `x y`, [z] from \"T\" where t.\"a\" = \"u\".\"b\""},
    {"a = \"x\" or b like \"y\" or f(\"a@b.c\")", "a = ? or b like ? or f(?)"},
    {"select f(\"x\"), t.\"y\" from \"t\"", "select f(?), t.\"y\" from \"t\"", 0, MYSQL},
    {"create user u identified by secret", "create user u identified by ?"},
    {"alter user u identified by secret replace old", "alter user u identified by ? replace ?"},
    {"create user u password \"secret\"", "create user u password ?"},
    {"a like ? escape '\\' or b like 'x' escape'\\'", "a like ? escape ? or b like ? escape?"},
    {"a like ? escape '\\\\' or b escape '\\'' or c = 'x'", "a like ? escape ? or b escape [...]"},
    {"a = 'never closed", "a = ?"},
    /* Where dialects disagree. */
    {"a = 'it\\'s secret' and b = 'x'", "a = [...]"},
    {"a IN ('c:\\', 'secret')", "a IN (...) [...]"},
    {"select [it's] from t where a = 'secret'", "select [ [...]"},
    {"a # 'x\n secret'", "a [...]"},
    {"a = '''it's secret'''", "a = [...]"},
    {"com.shop.Pools$1$$Proxy7", "com.shop.Pools$1$$Proxy7"},
    {"jdk.proxy2.$Proxy12", "jdk.proxy2.$Proxy12"},
    {"caf\xe9", "caf\xc3\xa9"},
};

/* Each is also moved across the edge of the window through which the text is read. */
static void known_statements(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        for (int margin = 0; margin < TOKENS_WINDOW_UNITS + 8; margin++) {
            char sql[2 * TOKENS_WINDOW_UNITS];
            snprintf(sql, sizeof sql, "%*s%s%200s", margin, "", CASES[i].sql, "");
            sql[margin % 2 ? strlen(sql) : strlen(sql) - 200] = 0;
            struct normal_form form = form_of(sql, CASES[i].dialects);
            assert_string_equal(form.text, CASES[i].normal);
            assert_int_equal(form.longest_list, CASES[i].longest_list);
        }
    }
}

/* How one dialect hides text: what opens, what closes, and pieces that may stand between. */
static const struct hiding {
    const char *open, *close;
    const char *pieces[6];
    unsigned dialects;
    bool is_comment;
    bool is_ambiguous;
} HIDINGS[] = {
    {"'", "'", {"''", "\"", "--", "/*", "$$", "\n"}},
    {"'", "'", {"''", "\\", "\\\\", "`", "#", ")"}, .is_ambiguous = true},
    {"'", "'", {"\\'", "\\\\", "''", "\"", "\\n", "("}, MYSQL, .is_ambiguous = true},
    {"\"", "\"", {"\\\"", "\\\\", "\"\"", "'", " ", "-"}, MYSQL, .is_ambiguous = true},
    {"E'", "'", {"\\'", "\\\\", "''", "\"", "*/", ","}},
    {"N'", "'", {"''", "]", "[", ";", "//", " "}},
    {"$$", "$$", {"'", "\"", "$x", "--", "\\", "\n"}},
    {"$body$", "$body$", {"'", "$$ ", "$bod", "$body ", "/*", "\\"}},
    {"q'{", "}'", {"'", "} ", "{", "\\", "\"", "\n"}},
    {"/*", "*/", {"'", "\"", "$$", " /* ' */ ", "\n", "--"}, .is_comment = true},
    {"-- ", "\n", {"'", "\"", "$$", "/*", "\\", "`"}, .is_comment = true},
    {"#", "\n", {"'", "\"", "$$", "/*", "\\", "`"}, MYSQL, true, true},
};

static void append_hidden(struct buffer *sql, const struct hiding *hiding, uint64_t *random) {
    buffer_printf(sql, "%s", hiding->open);
    for (uint64_t left = random_next(random) % (random_next(random) % 16 ? 6 : 400); left > 0;
         left--) {
        uint64_t piece = random_next(random) % 9;
        buffer_printf(sql, "%s",
                      piece < 6    ? hiding->pieces[piece]
                      : piece == 6 ? "secret"
                                   : " secret ");
    }
    buffer_printf(sql, "%s", hiding->close);
}

static void nothing_hidden_comes_out(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int round = 0; round < 20000; round++) {
        struct buffer sql = {0};
        struct buffer expected = {0};
        unsigned dialects = 0;
        bool is_ambiguous = false;
        buffer_printf(&sql, "f(a");
        buffer_printf(&expected, "f(a");
        for (uint64_t left = 1 + random_next(&random) % 5; left > 0; left--) {
            const struct hiding *hiding = &HIDINGS[random_next(&random) % COUNT_OF(HIDINGS)];
            buffer_printf(&sql, ", ");
            append_hidden(&sql, hiding, &random);
            buffer_printf(&sql, " x");
            buffer_printf(&expected, hiding->is_comment ? ", x" : ", ? x");
            dialects |= hiding->dialects;
            is_ambiguous |= hiding->is_ambiguous;
        }
        struct normal_form form = form_of(buffer_text(&sql), dialects);
        const char *cut = is_ambiguous ? strstr(form.text, " [...]") : NULL;
        if (cut ? strncmp(form.text, buffer_text(&expected), (size_t)(cut - form.text)) != 0
                : strcmp(form.text, buffer_text(&expected)) != 0)
            fail_msg("%s became %s", buffer_text(&sql), form.text);
        buffer_free(&sql);
        buffer_free(&expected);
    }
}

static void lists_of_any_length_are_one_statement(void **state) {
    (void)state;
    uint64_t random = 2;
    for (int round = 0; round < 300; round++) {
        struct buffer sql = {0};
        uint32_t items = 1 + (uint32_t)(random_next(&random) % 2000);
        buffer_printf(&sql, "a IN (");
        for (uint32_t i = 0; i < items; i++) {
            static const char *const ITEMS[] = {"?", " -17", "'a,)'", "f(1, 2)", "/* , */ NULL"};
            buffer_printf(&sql, "%s%s", i ? "," : "",
                          ITEMS[random_next(&random) % COUNT_OF(ITEMS)]);
        }
        buffer_printf(&sql, ") AND b");
        struct normal_form form = form_of(buffer_text(&sql), 0);
        assert_string_equal(form.text, "a IN (...) AND b");
        assert_int_equal(form.longest_list, items);
        buffer_free(&sql);
    }
}

static void digits_are_folded(void **state) {
    (void)state;
    struct normal_form form = form_of("select a1b22 from tmp_333", 0);
    normal_fold_digits(&form);
    assert_string_equal(form.text, "select a?b? from tmp_?");
    assert_int_equal(form.size, strlen(form.text));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_statements),
        cmocka_unit_test(nothing_hidden_comes_out),
        cmocka_unit_test(lists_of_any_length_are_one_statement),
        cmocka_unit_test(digits_are_folded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
