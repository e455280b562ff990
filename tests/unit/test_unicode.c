/* UTF-8, the escaping of hidden characters, and other encodings. */
#include "support/check.h"

#include "core/base/base64.h"
#include "core/base/base64_decode.h"
#include "core/base/encoding.h"
#include "core/base/escape.h"
#include "core/base/hex.h"
#include "core/base/utf8.h"

static void every_character_survives_encoding_and_decoding(void **state)
{
    AUTO_BUF struct buf text = {0};
    for (uint32_t code = 0; code <= 0x10ffff; code++) {
        uint32_t decoded = 0;
        buf_truncate(&text, 0);
        utf8_append(&text, code);
        utf8_decode(buf_view(&text), &decoded);
        assert_int_equal(decoded, code >= 0xd800 && code <= 0xdfff ? UTF8_INVALID : code);
    }
}

static void overlong_cut_and_out_of_range_sequences_are_invalid(void **state)
{
    static const char *const invalid[] = {
        "\xc0\xaf", "\xe0\x80\xaf", "\xf0\x80\x80\xaf", "\xf4\x90\x80\x80", "\x80", "\xe2\x82", "\xe2(\xa1", "\xff",
    };
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(utf8_valid(view_of(invalid[i])));
}

static void repair_replaces_bad_bytes_and_nul_only(void **state)
{
    AUTO_BUF struct buf out = {0};
    utf8_repair(&out, VIEW("é\xff-\0\n"));
    assert_string_equal(buf_string(&out), "é\ufffd-\ufffd\n");
}

static void cuts_never_split_a_character(void **state)
{
    static const size_t floors[] = {0, 1, 1, 3, 3, 3, 3, 7};
    struct view text = VIEW("aé😀");
    for (size_t at = 0; at < COUNT_OF(floors); at++) {
        assert_int_equal(utf8_floor(text, at), floors[at]);
        assert_int_equal(utf8_complete(view_slice(text, 0, at)), floors[at]);
    }
}

static void escaping_shows_what_hides_and_keeps_real_writing(void **state)
{
    static const struct {
        enum escape_mode mode;
        const char *text, *shown;
    } cases[] = {
        {ESCAPE_TEXT, "\x1b[2J\r\b\x7f", "\\x1b[2J\\x0d\\x08\\x7f"},
        {ESCAPE_TEXT, "\xc2\x9b \x9b", "\\u{9b} \\x9b"},
        {ESCAPE_TEXT, "\u202e\u202c\u200b\U000e0041", "\\u{202e}\\u{202c}\\u{200b}\\u{e0041}"},
        {ESCAPE_TEXT, "a\tb\n", "a\tb\n"},
        {ESCAPE_LINE, "a\tb\n", "a\\x09b\\x0a"},
        {ESCAPE_LINE, "日本 👩\u200d💻 ❤\ufe0f", "日本 👩\u200d💻 ❤\ufe0f"},
        {ESCAPE_LINE, "r\u200dm", "r\\u{200d}m"},
        {ESCAPE_LINE, "👩\u200d\u200d", "👩\\u{200d}\\u{200d}"},
        {ESCAPE_LINE, "é\u200d 日\u200c é\ufe0f 1\ufe0f", "é\\u{200d} 日\\u{200c} é\\u{fe0f} 1\\u{fe0f}"},
        {ESCAPE_TEXT, "می\u200cروم 1\ufe0f\u20e3 a\u00a0b", "می\u200cروم 1\ufe0f\u20e3 a\u00a0b"},
        {ESCAPE_EXACT, "ی\u200cر ❤\ufe0f a\u00a0b", "ی\\u{200c}ر ❤\\u{fe0f} a\\u{a0}b"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf out = {0};
        utf8_escape(&out, view_of(cases[i].text), cases[i].mode);
        assert_string_equal(buf_string(&out), cases[i].shown);
    }
}

static void no_bytes_escape_to_a_control_character(void **state)
{
    uint64_t seed = 3;
    AUTO_BUF struct buf noise = {0};
    AUTO_BUF struct buf out = {0};
    for (int i = 0; i < 100000; i++)
        buf_append_byte(&noise, (char)seeded_below(&seed, 256));
    utf8_escape(&out, buf_view(&noise), ESCAPE_LINE);
    assert_true(out.len > noise.len);
    for (size_t at = 0; at < out.len;) {
        uint32_t code = 0;
        at += utf8_decode(view_from(buf_view(&out), at), &code);
        assert_true(code != UTF8_INVALID && code >= 0x20 && (code < 0x7f || code > 0x9f));
    }
}

static void files_are_read_as_editors_save_them(void **state)
{
    const struct view saved[] = {
        VIEW("{}😀"),
        VIEW("\xef\xbb\xbf{}😀"),
        VIEW("\xff\xfe{\0}\0\x3d\xd8\x00\xde"),
        VIEW("\xfe\xff\0{\0}\xd8\x3d\xde\x00"),
    };
    for (size_t i = 0; i < COUNT_OF(saved); i++) {
        AUTO_BUF struct buf out = {0};
        struct error err = {0};
        assert_ok(encoding_to_utf8(&out, saved[i], &err), &err);
        assert_string_equal(buf_string(&out), "{}😀");
    }
}

static void other_encodings_are_refused_with_the_cause(void **state)
{
    const struct {
        struct view bytes;
        const char *cause;
    } cases[] = {
        {VIEW("one\ncaf\xe9"), "line 2"},
        {VIEW("\xff\xfe\0\0{\0\0\0"), "UTF-32"},
        {VIEW("{\0}\0"), "without a byte order mark"},
        {VIEW("\xff\xfe{"), "half a character"},
        {VIEW("\xff\xfe\x3d\xd8"), "damaged"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf out = {0};
        struct error err = {0};
        assert_false(encoding_to_utf8(&out, cases[i].bytes, &err));
        assert_contains(err.message, cases[i].cause);
    }
}

static void base64_and_hex_match_known_values(void **state)
{
    static const char *const encoded[] = {"", "+w==", "+/8=", "+/9h", "+/9hYg=="};
    for (size_t length = 0; length < COUNT_OF(encoded); length++) {
        struct view bytes = {"\373\377ab", length};
        AUTO_BUF struct buf text = {0};
        AUTO_BUF struct buf decoded = {0};
        base64_encode(&text, bytes);
        assert_string_equal(buf_string(&text), encoded[length]);
        assert_true(base64_decode(&decoded, buf_view(&text)) && view_equal(buf_view(&decoded), bytes));
    }
    AUTO_BUF struct buf bytes = {0};
    AUTO_BUF struct buf hex = {0};
    assert_true(base64_decode(&bytes, VIEW("-_8")));
    hex_encode(&hex, buf_view(&bytes));
    assert_string_equal(buf_string(&hex), "fbff");
}

static void damaged_base64_is_refused(void **state)
{
    static const char *const damaged[] = {"Y", "YR==", "Y Q==", "YQ=a", "YQ==="};
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        AUTO_BUF struct buf out = {0};
        assert_false(base64_decode(&out, view_of(damaged[i])));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_character_survives_encoding_and_decoding),
        cmocka_unit_test(overlong_cut_and_out_of_range_sequences_are_invalid),
        cmocka_unit_test(repair_replaces_bad_bytes_and_nul_only),
        cmocka_unit_test(cuts_never_split_a_character),
        cmocka_unit_test(escaping_shows_what_hides_and_keeps_real_writing),
        cmocka_unit_test(no_bytes_escape_to_a_control_character),
        cmocka_unit_test(files_are_read_as_editors_save_them),
        cmocka_unit_test(other_encodings_are_refused_with_the_cause),
        cmocka_unit_test(base64_and_hex_match_known_values),
        cmocka_unit_test(damaged_base64_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
