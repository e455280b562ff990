/* Views, buffers, lists, maps, errors, digests and excerpts. */
#include "support/check.h"

#include "core/base/digest.h"
#include "core/base/excerpt.h"
#include "core/base/map.h"
#include "core/base/strings.h"
#include "core/base/utf8.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void views_clamp_and_see_past_nul(void **state)
{
    struct view text = VIEW("ab\0cd");
    assert_view(view_slice(text, 3, 99), "cd");
    assert_int_equal(view_slice(text, 4, 2).len, 0);
    assert_int_equal(view_from(text, SIZE_MAX).len, 0);
    assert_int_equal(view_find(text, VIEW("cd")), 3);
    assert_true(view_find(text, VIEW("dc")) == NOT_FOUND);
    assert_false(view_is(text, "ab"));
    assert_true(view_compare(VIEW("ab"), text) < 0);
    assert_true(view_equal((struct view){0}, view_of(NULL)));
    assert_view(view_trim(VIEW(" \t a b\r\n")), "a b");
    assert_true(view_is_caseless(VIEW("Retry-After"), "retry-after"));
    assert_false(view_ends(VIEW("a"), "ba"));
}

static void splitting_keeps_empty_pieces_but_not_a_last_one(void **state)
{
    struct view rest = VIEW("a,,b,");
    AUTO_BUF struct buf seen = {0};
    for (struct view piece; view_split(&rest, ',', &piece);)
        buf_format(&seen, "<%.*s>", VIEW_ARGS(piece));
    assert_string_equal(buf_string(&seen), "<a><><b>");
}

static void numbers_are_plain_digits_that_fit(void **state)
{
    static const char *const refused[] = {"", "-1", "+1", " 1", "1 ", "0x1", "1.0", "18446744073709551616"};
    uint64_t number = 0;
    assert_true(view_to_number(VIEW("18446744073709551615"), &number));
    assert_true(number == UINT64_MAX);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(view_to_number(view_of(refused[i]), &number));
}

static void a_buffer_stays_terminated(void **state)
{
    AUTO_BUF struct buf text = {0};
    assert_string_equal(buf_string(&text), "");
    buf_format(&text, "%1000s|tail", "");
    buf_consume(&text, 1000);
    assert_string_equal(buf_string(&text), "|tail");
    buf_truncate(&text, 2);
    AUTO_FREE char *taken = buf_take(&text);
    assert_string_equal(taken, "|t");
    assert_int_equal(text.len, 0);
}

static void a_capped_buffer_refuses_the_excess_and_keeps_the_rest(void **state)
{
    AUTO_BUF struct buf text = {0};
    struct error err = {0};
    assert_ok(buf_append_capped(&text, VIEW("abcd"), 4, "the answer", &err), &err);
    assert_false(buf_append_capped(&text, VIEW("e"), 4, "the answer", &err));
    assert_int_equal(err.kind, ERROR_LIMIT);
    assert_contains(err.message, "the answer");
    assert_string_equal(buf_string(&text), "abcd");
}

static void a_list_always_ends_with_null(void **state)
{
    AUTO_STRINGS struct strings list = {0};
    uint64_t seed = 1;
    for (int i = 0; i < 500; i++) {
        if (list.count && seeded_below(&seed, 3) == 0)
            strings_remove(&list, seeded_below(&seed, list.count));
        else
            strings_take(&list, string_format("%d", i));
        assert_null(list.items[list.count]);
    }
}

static void a_list_sorts_by_bytes(void **state)
{
    AUTO_STRINGS struct strings list = {0};
    AUTO_BUF struct buf joined = {0};
    strings_add(&list, "é");
    strings_add(&list, "a");
    strings_add(&list, "B");
    strings_sort(&list);
    strings_join(&joined, &list, ", ");
    assert_string_equal(buf_string(&joined), "B, a, é");
}

static void a_map_keeps_every_entry_as_it_grows(void **state)
{
    struct map map = {0};
    assert_null(map_get(&map, VIEW("absent")));
    for (int i = 0; i < 1000; i++) {
        char *key = string_format("%d", i);
        *map_slot(&map, view_of(key)) = key;
    }
    size_t visited = 0;
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&map, &position)); visited++)
        assert_string_equal(map_get(&map, view_of(entry->key)), entry->key);
    assert_int_equal(visited, 1000);
    assert_false(map_has(&map, VIEW("1\0")));
    map_free(&map, free);
}

static void a_map_slot_lasts_until_the_next_new_key(void **state)
{
    struct map map = {0};
    for (int i = 0; i < 100; i++) {
        AUTO_FREE char *key = string_format("%d", i);
        void **slot = map_slot(&map, view_of(key));
        assert_ptr_equal(map_slot(&map, view_of(key)), slot);
    }
    map_free(&map, NULL);
}

static void an_error_keeps_its_cause_however_long_the_subject(void **state)
{
    struct error err = {0};
    errno = ENOENT;
    assert_false(error_errno(&err, "cannot read %5000s", "name"));
    assert_int_equal(errno, ENOENT);
    assert_false(error_prefix(&err, "in %s", "the policy"));
    assert_int_equal(err.kind, ERROR_NOT_FOUND);
    assert_true(string_starts(err.message, "in the policy: cannot read"));
    assert_true(view_ends(view_of(err.message), strerror(ENOENT)));
}

static void errors_give_the_documented_exit_statuses(void **state)
{
    static const struct {
        const char *kind;
        int status;
    } cases[] = {{"failed", 1},     {"unheard of", 1}, {"usage", 2},       {"denied", 3}, {"rejected", 3},
                 {"no_sandbox", 3}, {"limit", 4},      {"interrupted", 4}, {"check", 5}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(error_status(&(struct error){.kind = error_kind_named(cases[i].kind)}), cases[i].status);
}

static void a_digest_is_sha256_in_one_piece_or_many(void **state)
{
    struct digest whole = digest_of(VIEW("abc"));
    assert_string_equal(whole.hex, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    struct hasher *hasher = hasher_new();
    hasher_add(hasher, VIEW("a"));
    hasher_add(hasher, (struct view){0});
    hasher_add(hasher, VIEW("bc"));
    struct digest pieces = hasher_finish(hasher);
    assert_true(digest_equal(&whole, &pieces));
}

static void a_missing_digest_matches_nothing(void **state)
{
    struct digest none = {0};
    struct digest some = digest_of(VIEW(""));
    struct digest parsed = {0};
    assert_false(digest_equal(&none, &none));
    assert_true(digest_parse(&parsed, some.hex) && digest_equal(&parsed, &some));
    assert_false(digest_parse(&parsed, some.hex + 1));
    some.hex[3] = 'g';
    assert_false(digest_parse(&parsed, some.hex));
}

static void an_excerpt_is_whole_up_to_its_cap(void **state)
{
    AUTO_EXCERPT struct excerpt excerpt = {.cap = 8};
    AUTO_BUF struct buf out = {0};
    excerpt_add(&excerpt, VIEW("12345678"));
    excerpt_write(&out, &excerpt);
    excerpt_add(&excerpt, VIEW("9ab"));
    buf_append_byte(&out, '|');
    excerpt_write(&out, &excerpt);
    assert_string_equal(buf_string(&out), "12345678|1234\n[... 3 bytes omitted ...]\n89ab");
}

static void an_excerpt_cuts_on_characters_in_flat_memory(void **state)
{
    AUTO_BUF struct buf text = {0};
    uint64_t seed = 2;
    for (int i = 0; i < 500; i++)
        buf_append_string(&text, "aé日😀");
    for (size_t cap = 8; cap < 64; cap++) {
        AUTO_EXCERPT struct excerpt excerpt = {.cap = cap};
        AUTO_BUF struct buf out = {0};
        for (size_t at = 0, step = 0; at < text.len; at += step) {
            step = seeded_below(&seed, 100);
            excerpt_add(&excerpt, view_slice(buf_view(&text), at, at + step));
            assert_true(excerpt.head.len + excerpt.tail.len <= 3 * cap);
        }
        excerpt_write(&out, &excerpt);
        assert_true(utf8_valid(buf_view(&out)));
        assert_true(view_starts(buf_view(&out), "aé") && view_ends(buf_view(&out), "😀"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_clamp_and_see_past_nul),
        cmocka_unit_test(splitting_keeps_empty_pieces_but_not_a_last_one),
        cmocka_unit_test(numbers_are_plain_digits_that_fit),
        cmocka_unit_test(a_buffer_stays_terminated),
        cmocka_unit_test(a_capped_buffer_refuses_the_excess_and_keeps_the_rest),
        cmocka_unit_test(a_list_always_ends_with_null),
        cmocka_unit_test(a_list_sorts_by_bytes),
        cmocka_unit_test(a_map_keeps_every_entry_as_it_grows),
        cmocka_unit_test(a_map_slot_lasts_until_the_next_new_key),
        cmocka_unit_test(an_error_keeps_its_cause_however_long_the_subject),
        cmocka_unit_test(errors_give_the_documented_exit_statuses),
        cmocka_unit_test(a_digest_is_sha256_in_one_piece_or_many),
        cmocka_unit_test(a_missing_digest_matches_nothing),
        cmocka_unit_test(an_excerpt_is_whole_up_to_its_cap),
        cmocka_unit_test(an_excerpt_cuts_on_characters_in_flat_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
