#include "core/proto/url.h"
#include "support/check.h"

static void each_spelling_gives_the_canonical_url(void **state)
{
    static const char *const cases[][2] = {
        {"HTTPS://Api.Example.COM.:443", "https://api.example.com/"},
        {"http://a.example:8080?x=1#part", "http://a.example:8080/?x=1"},
        {"http://a.example#@b.example/", "http://a.example/"},
        {"http://a.example/@b.example", "http://a.example/@b.example"},
        {"http://[2001:DB8:0:0::0001]:81/a", "http://[2001:db8::1]:81/a"},
        {"https://192.0.2.1:80/", "https://192.0.2.1:80/"},
        {"http://my_host/a b/\xc3\xa9%41%4\\", "http://my_host/a%20b/%C3%A9%41%254%5C"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_URL struct url url = {0};
        AUTO_BUF struct buf text = {0};
        struct error err = {0};
        assert_ok(url_parse(&url, view_of(cases[i][0]), &err), &err);
        url_write(&text, &url);
        assert_string_equal(buf_string(&text), cases[i][1]);
    }
}

static void an_ambiguous_url_is_refused_with_its_cause(void **state)
{
    static const char *const cases[][2] = {
        {"file:///etc/passwd", "must start with"},
        {"a.example/v1", "must start with"},
        {"http:///path", "missing"},
        {"http://user:secret@a.example/", "password"},
        {"http://a.example\\.b.example/", "ASCII"},
        {"http://a%2eexample/", "ASCII"},
        {"http://b\xc3\xbc"
         "cher.example/",
         "xn--"},
        {"http://a..example/", "1 to 63"},
        {"http://a.example../", "1 to 63"},
        {"http://0x7f.1/", "four decimal"},
        {"http://2130706433/", "four decimal"},
        {"http://010.0.0.1/", "four decimal"},
        {"http://1.2.3/", "four decimal"},
        {"http://1.2.3.0x4/", "four decimal"},
        {"http://1.2.3.256/", "four decimal"},
        {"http://[::ffff:192.0.2.1]/", "IPv4-mapped"},
        {"http://[fe80::1%25eth0]/", "not an IPv6"},
        {"http://[::1/", "bracket"},
        {"http://[::1]x/", "port"},
        {"http://a.example:0/", "port"},
        {"http://a.example:65536/", "port"},
        {"http://a.example/\r\nHost: b", "control"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_URL struct url url = {0};
        struct error err = {0};
        assert_false(url_parse(&url, view_of(cases[i][0]), &err));
        assert_contains(err.message, cases[i][1]);
        assert_int_equal(view_find(view_of(err.message), VIEW("secret")), NOT_FOUND);
    }
    struct host host;
    assert_false(host_parse(&host, VIEW("a.example\0.b.example"), NULL));
    assert_false(host_parse(&host, VIEW("[::1\0]"), NULL));
}

static void an_origin_is_scheme_host_and_port(void **state)
{
    static const char *const others[] = {"https://A.example.:443/y", "http://a.example:443", "https://a.example:444",
                                         "https://a.example.b.example"};
    AUTO_URL struct url url = {0};
    assert_true(url_parse(&url, VIEW("https://a.example/x"), NULL));
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        AUTO_URL struct url other = {0};
        assert_true(url_parse(&other, view_of(others[i]), NULL));
        assert_int_equal(url_same_origin(&url, &other), i == 0);
    }
}

static void what_is_written_parses_to_the_same_parts(void **state)
{
    static const char *const pieces[] = {"a", "B", ".",     ":", "80", "/",  "?",   "#",
                                         "@", "%", "[::1]", " ", "\\", "0x", "\xff"};
    uint64_t seed = 1;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        AUTO_BUF struct buf text = {0};
        AUTO_URL struct url first = {0};
        AUTO_URL struct url second = {0};
        buf_append_string(&text, "http://");
        for (size_t left = seeded_below(&seed, 9); left; left--)
            buf_append_string(&text, pieces[seeded_below(&seed, COUNT_OF(pieces))]);
        if (!url_parse(&first, buf_view(&text), NULL))
            continue;
        accepted++;
        buf_truncate(&text, 0);
        url_write(&text, &first);
        assert_true(url_parse(&second, buf_view(&text), NULL));
        assert_true(url_same_origin(&first, &second));
        assert_string_equal(first.target, second.target);
    }
    assert_true(accepted > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_spelling_gives_the_canonical_url),
        cmocka_unit_test(an_ambiguous_url_is_refused_with_its_cause),
        cmocka_unit_test(an_origin_is_scheme_host_and_port),
        cmocka_unit_test(what_is_written_parses_to_the_same_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
