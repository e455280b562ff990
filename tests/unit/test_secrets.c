#include "core/gate/secrets.h"
#include "support/check.h"

static void masking_is_the_same_wherever_a_stream_is_cut(void **state)
{
    CLEANUP(secrets_free) struct secrets secrets = {0};
    secrets_add(&secrets, "A", VIEW("abababab"));
    secrets_add(&secrets, "B", VIEW("abababab-long"));
    secrets_add(&secrets, "C", VIEW("none"));
    struct view text = VIEW("aabababab-long none abababababababab-lo abab abababab");
    for (size_t first = 0; first <= text.len; first++)
        for (size_t second = first; second <= text.len; second++) {
            AUTO_BUF struct buf out = {0};
            AUTO_BUF struct buf held = {0};
            secrets_mask_piece(&out, &secrets, &held, view_slice(text, 0, first));
            secrets_mask_piece(&out, &secrets, &held, view_slice(text, first, second));
            secrets_mask_piece(&out, &secrets, &held, view_from(text, second));
            secrets_mask(&out, &secrets, buf_view(&held));
            assert_string_equal(buf_string(&out), "a[masked:B] none [masked:A][masked:A]-lo abab [masked:A]");
        }
}

static void a_mask_is_restored_only_where_its_meaning_is_certain(void **state)
{
    static const struct {
        const char *before;
        const char *saved; /* NULL if it is refused */
    } cases[] = {
        {"swordfish", "x swordfish"}, {"[masked:A]", "x [masked:A]"}, {"", NULL}, {"swordfish [masked:A]", NULL}};
    CLEANUP(secrets_free) struct secrets secrets = {0};
    secrets_add(&secrets, "A", VIEW("swordfish"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUF struct buf content = {0};
        struct error err;
        buf_append_string(&content, "x [masked:A]");
        assert_int_equal(secrets_restore(&content, &secrets, view_of(cases[i].before), &err), cases[i].saved != NULL);
        if (cases[i].saved)
            assert_string_equal(buf_string(&content), cases[i].saved);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masking_is_the_same_wherever_a_stream_is_cut),
        cmocka_unit_test(a_mask_is_restored_only_where_its_meaning_is_certain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
