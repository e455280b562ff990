#include "net/http/proxy_request.h"
#include "support/check.h"

#include <string.h>

static void test_connect_names_one_normal_host(void **state)
{
    (void)state;
    AUTO_PROXY_REQUEST struct proxy_request request = {0};
    struct error err;
    assert_ok(proxy_request_parse(&request, VIEW("CONNECT A.Invalid.:443 HTTP/1.1\r\nHost: b.invalid\r\n\r\n"), &err),
              &err);
    assert_true(request.tunnel);
    assert_string_equal(request.host.name, "a.invalid");
    assert_int_equal(request.host.port, 443);
    assert_int_equal(request.head.len, 0);
    assert_int_equal(proxy_body_take(&request.body, VIEW("any\r\n\r\nbytes")), 12);
}

static void test_plain_request_is_rebuilt_without_hop_headers(void **state)
{
    (void)state;
    AUTO_PROXY_REQUEST struct proxy_request request = {0};
    struct error err;
    assert_ok(proxy_request_parse(&request,
                                  VIEW("POST http://A.invalid/x?y HTTP/1.1\r\nhost: b.invalid\r\nAccept:  */* \r\n"
                                       "Proxy-Authorization: Basic eA==\r\nConnection: keep-alive, X-Hop\r\n"
                                       "x-hop: 1\r\nUpgrade: h2c\r\ncontent-length: 3\r\n\r\n"),
                                  &err),
              &err);
    assert_int_equal(request.host.port, 80);
    assert_string_equal(buf_string(&request.head), "POST /x?y HTTP/1.1\r\nHost: a.invalid\r\nAccept: */*\r\n"
                                                   "Content-Length: 3\r\nConnection: close\r\n\r\n");
    assert_int_equal(proxy_body_take(&request.body, VIEW("abcGET")), 3);
}

static void test_ambiguous_requests_are_refused_with_their_cause(void **state)
{
    (void)state;
#define GET "GET http://a.invalid/ HTTP/1.1\r\n"
    const struct {
        struct view head;
        const char *cause;
    } cases[] = {
        {VIEW("CONNECT a.invalid HTTP/1.1\r\n\r\n"), "a host and a port"},
        {VIEW("CONNECT a.invalid\0.b.invalid:1 HTTP/1.1\r\n\r\n"), "control character"},
        {VIEW("CONNECT a.invalid@b.invalid:1 HTTP/1.1\r\n\r\n"), "user name"},
        {VIEW("CONNECT 0x7f.1:1 HTTP/1.1\r\n\r\n"), "four decimal numbers"},
        {VIEW("CONNECT  a.invalid:1 HTTP/1.1\r\n\r\n"), "must start with"},
        {VIEW("CONNECT a.invalid:1 HTTP/1.1\n\n"), "CR LF"},
        {VIEW("PRI * HTTP/2.0\r\n\r\n"), "must start with"},
        {VIEW("GET / HTTP/1.1\r\nHost: a.invalid\r\n\r\n"), "whole URL"},
        {VIEW("GET https://a.invalid/ HTTP/1.1\r\n\r\n"), "CONNECT"},
        {VIEW(GET "A: b\nHost: b.invalid\r\n\r\n"), "control character"},
        {VIEW(GET "A: b\r\n Host: b.invalid\r\n\r\n"), "one line"},
        {VIEW(GET "Host : b.invalid\r\n\r\n"), "one line"},
        {VIEW(GET "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n"), "one Content-Length"},
        {VIEW(GET "Content-Length: +1\r\n\r\n"), "a number"},
        {VIEW(GET "Transfer-Encoding: gzip\r\n\r\n"), "chunked"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_PROXY_REQUEST struct proxy_request request = {0};
        struct error err;
        assert_int_equal(proxy_head_length(cases[i].head), cases[i].head.len);
        assert_false(proxy_request_parse(&request, cases[i].head, &err));
        assert_contains(err.message, cases[i].cause);
    }
}

static void test_a_chunked_body_ends_at_the_same_byte_however_it_arrives(void **state)
{
    (void)state;
#define BODY "a;x=1\r\n0\r\n\r\n56789\r\n1\r\nz\r\n0\r\nSum: 1\r\n\r\n"
    struct view bytes = VIEW(BODY GET);
    for (size_t step = 1; step <= bytes.len; step++) {
        struct proxy_body body = {.state = BODY_CHUNK_START};
        size_t taken = 0;
        for (size_t at = 0; at < bytes.len; at += step)
            taken += proxy_body_take(&body, view_slice(bytes, at, at + step));
        assert_int_equal(taken, strlen(BODY));
    }
    struct proxy_body huge = {.state = BODY_CHUNK_START};
    assert_int_equal(proxy_body_take(&huge, VIEW("10000000000000000\r\nx")), 16);
}

static void test_whatever_is_accepted_names_only_the_judged_host(void **state)
{
    (void)state;
    static const char alphabet[] = "\r\n\t :@/#?[]%.\\aH0";
    uint64_t seed = 7;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        char head[] = "GET http://a.invalid:81/p HTTP/1.1\r\nHost: b.invalid\r\nX: Host: c\r\n\r\n";
        for (size_t edits = 1 + seeded_below(&seed, 3); edits > 0; edits--)
            head[seeded_below(&seed, sizeof head - 1)] = alphabet[seeded_below(&seed, sizeof alphabet)];
        AUTO_PROXY_REQUEST struct proxy_request request = {0};
        if (!proxy_request_parse(&request, (struct view){head, sizeof head - 1}, NULL))
            continue;
        accepted++;
        struct view sent = buf_view(&request.head);
        struct view rest = view_from(sent, view_find(sent, VIEW("\nHost: ")) + strlen("\nHost: "));
        struct host named;
        assert_true(host_parse(&named, view_slice(rest, 0, view_find_byte(rest, '\r')), NULL));
        assert_string_equal(named.name, request.host.name);
        assert_int_equal(named.port ? named.port : 80, request.host.port);
        assert_true(view_find(rest, VIEW("\nHost:")) == NOT_FOUND);
        assert_int_equal(proxy_head_length(sent), sent.len);
    }
    assert_true(accepted > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_connect_names_one_normal_host),
        cmocka_unit_test(test_plain_request_is_rebuilt_without_hop_headers),
        cmocka_unit_test(test_ambiguous_requests_are_refused_with_their_cause),
        cmocka_unit_test(test_a_chunked_body_ends_at_the_same_byte_however_it_arrives),
        cmocka_unit_test(test_whatever_is_accepted_names_only_the_judged_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
