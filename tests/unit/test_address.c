/* Address classes, what grants reach, and the choice of a company proxy. Nothing here resolves or connects. */
#include "core/decide/resolved.h"
#include "net/http/socket_address.h"
#include "net/http/upstream_choice.h"
#include "support/check.h"

#include <arpa/inet.h>
#include <sys/socket.h>

static struct host host_of(const char *text)
{
    struct host host;
    struct error err;
    assert_ok(host_parse(&host, view_of(text), &err), &err);
    return host;
}

/* As a resolver hands it over. */
static struct address resolved(const char *text, uint16_t port)
{
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons(port)};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    struct address address;
    if (inet_pton(AF_INET, text, &four.sin_addr) == 1) {
        assert_true(socket_address_read(&address, (struct sockaddr *)&four, sizeof four));
    } else {
        assert_int_equal(inet_pton(AF_INET6, text, &six.sin6_addr), 1);
        assert_true(socket_address_read(&address, (struct sockaddr *)&six, sizeof six));
    }
    return address;
}

static enum address_class class_of(const char *text)
{
    struct address address = resolved(text, 80);
    return address_classify(&address);
}

static const char *const members[] = {
    [ADDRESS_RESERVED] = "192.0.0.1 192.0.2.1 198.18.0.0 198.19.255.255 240.0.0.0 255.255.255.255 ::127.0.0.1 "
                         "::ffff:0:10.0.0.1 2001::1 2001:db8::1 100::1",
    [ADDRESS_UNSPECIFIED] = "0.0.0.0 0.255.255.255 ::",
    [ADDRESS_MULTICAST] = "224.0.0.0 239.255.255.255 ff02::1",
    [ADDRESS_METADATA] = "169.254.169.254 169.254.170.2 168.63.129.16 100.100.100.200 fd00:ec2::254",
    [ADDRESS_LOOPBACK] = "127.0.0.0 127.0.0.1 127.255.255.255 ::1",
    [ADDRESS_PRIVATE] = "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255 fc00:: fdff::1 "
                        "fec0::1 64:ff9b:1::8.8.8.8",
    [ADDRESS_LINK_LOCAL] = "169.254.0.0 169.254.255.255 fe80::1 febf::1",
    [ADDRESS_SHARED] = "100.64.0.0 100.127.255.255",
    [ADDRESS_PUBLIC] = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 "
                       "169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 "
                       "223.255.255.255 2001:4860::1 2606:4700::1",
};

static void each_range_ends_where_it_should(void **state)
{
    for (size_t class = 0; class < COUNT_OF(members); class ++) {
        struct view rest = view_of(members[class]);
        for (struct view member; view_split(&rest, ' ', &member);) {
            AUTO_FREE char *text = view_copy(member);
            if (class_of(text) != class)
                fail_msg("%s is %s", text, address_class_name(class_of(text)));
        }
    }
}

static void no_ipv6_wrapping_changes_the_class_of_an_ipv4_address(void **state)
{
    static const unsigned firsts[] = {0, 8, 10, 100, 127, 169, 172, 192, 224, 250};
    uint64_t seed = 7;
    size_t public = 0;
    for (int round = 0; round < 3000; round++) {
        unsigned high = firsts[seeded_below(&seed, COUNT_OF(firsts))] << 8 | (unsigned)seeded_below(&seed, 256);
        unsigned low = (unsigned)seeded_below(&seed, 65536);
        AUTO_FREE char *plain = string_format("%u.%u.%u.%u", high >> 8, high & 255, low >> 8, low & 255);
        AUTO_FREE char *mapped = string_format("::ffff:%s", plain);
        AUTO_FREE char *nat64 = string_format("64:ff9b::%s", plain);
        AUTO_FREE char *six_to_four = string_format("2002:%x:%x::1", high, low);
        assert_int_equal(class_of(mapped), class_of(plain));
        assert_int_equal(class_of(nat64), class_of(plain));
        assert_int_equal(class_of(six_to_four), class_of(plain));
        public += class_of(plain) == ADDRESS_PUBLIC;
    }
    assert_in_range(public, 500, 2500);
}

static void only_whole_internet_addresses_are_read(void **state)
{
    struct sockaddr_storage socket = {.ss_family = AF_UNIX};
    struct address address;
    assert_false(socket_address_read(&address, (struct sockaddr *)&socket, sizeof socket));
    socket.ss_family = AF_INET6;
    assert_false(socket_address_read(&address, (struct sockaddr *)&socket, sizeof(struct sockaddr_in)));
    assert_true(socket_address_read(&address, (struct sockaddr *)&socket, sizeof socket));
}

static void a_grant_covers_what_it_names_and_no_more(void **state)
{
    static const struct {
        const char *granted, *wanted;
        bool covers;
    } cases[] = {
        {"a.test", "A.test.:443", true},           {"a.test", "a.test:22", true},
        {"a.test:443", "a.test:22", false},        {"a.test", "b.a.test:443", false},
        {"a.test", "a.test.b:443", false},         {"8.8.8.8", "8.8.8.8:53", true},
        {"10.0.0.5:80", "10.0.0.5:80", true},      {"10.0.0.5", "10.0.0.5:80", false},
        {"localhost", "localhost:80", false},      {"localhost:80", "127.0.0.1:80", true},
        {"localhost:80", "[::1]:80", true},        {"localhost:80", "127.0.0.2:80", false},
        {"127.0.0.1:80", "localhost:80", true},    {"127.0.0.1:80", "localhost:81", false},
        {"localhost:80", "a.localhost:80", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct host granted = host_of(cases[i].granted);
        struct host wanted = host_of(cases[i].wanted);
        if (reach_covers(&granted, &wanted) != cases[i].covers)
            fail_msg("%s and %s", cases[i].granted, cases[i].wanted);
    }
}

static void a_name_leads_to_a_private_address_only_where_the_person_said_so(void **state)
{
    static const struct {
        const char *host, *address, *refusal;
    } cases[] = {
        {"a.test:443", "8.8.8.8", NULL},
        {"a.test:443", "10.0.0.5", NULL},
        {"a.test:444", "10.0.0.5", "private address; --allow-host 10.0.0.5:444 would allow it"},
        {"a.test:443", "::ffff:127.0.0.1", "loopback address; --allow-host 127.0.0.1:443 would"},
        {"a.test:443", "64:ff9b::10.0.0.5", "private address; --allow-host [64:ff9b::a00:5]:443 would"},
        {"a.test:443", "0.0.0.0", "unspecified"},
        {"10.0.0.6:80", "10.0.0.6", NULL},
        {"localhost:80", "::1", NULL},
        {"localhost:80", "10.0.0.6", "private"},
        {"model.test:443", "192.168.1.1", NULL},
        {"model.test:444", "192.168.1.1", "private"},
        {"model.test:443", "169.254.169.254", "cloud metadata"},
    };
    char subject[] = "10.0.0.5:443";
    struct grants grants = {.items = &(struct grant){.kind = GRANT_HOST, .subject = subject}, .count = 1};
    struct host endpoint = host_of("model.test:443");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct host host = host_of(cases[i].host);
        struct address address = resolved(cases[i].address, host.port);
        struct ruling why;
        if (resolved_admits(&grants, &endpoint, &host, &address, &why) != !cases[i].refusal)
            fail_msg("%s at %s", cases[i].host, cases[i].address);
        if (cases[i].refusal)
            assert_contains(why.rule, cases[i].refusal);
    }
}

static void a_servers_own_list_opens_a_private_address_but_no_metadata(void **state)
{
    CLEANUP(grants_free) struct grants listed = {0};
    grants_add(&listed, GRANT_HOST, VIEW("10.0.0.5:80"));
    grants_add(&listed, GRANT_HOST, VIEW("10.0.0.6"));
    grants_add(&listed, GRANT_HOST, VIEW("169.254.169.254:80"));
    static const struct {
        const char *address;
        bool admitted;
    } cases[] = {{"8.8.8.8", true}, {"10.0.0.5", true}, {"10.0.0.6", false}, {"169.254.169.254", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct address address = resolved(cases[i].address, 80);
        struct ruling why;
        if (resolved_admits_listed(&listed, "desk", &address, &why) != cases[i].admitted)
            fail_msg("%s", cases[i].address);
    }
}

static void no_prompt_offers_a_metadata_address(void **state)
{
    struct ruling why;
    struct host host = host_of("169.254.169.254:80");
    assert_false(reach_may_ask(&host, &why));
    host = host_of("10.0.0.5:80");
    assert_true(reach_may_ask(&host, &why));
    assert_string_equal(why.rule, "new host, private address");
}

static void no_proxy_is_read_as_people_write_it(void **state)
{
    static const struct {
        const char *bypass, *url, *proxy;
    } cases[] = {
        {NULL, "https://a.test", "secure"},
        {NULL, "http://a.test", "plain"},
        {NULL, "http://127.9.9.9", NULL},
        {NULL, "http://[::1]", NULL},
        {NULL, "http://localhost", NULL},
        {"*", "https://a.test", NULL},
        {"x, A.test", "https://b.a.test", NULL},
        {"x .a.test", "https://a.test", NULL},
        {"*.a.test", "https://b.a.test", NULL},
        {"a.test", "https://ba.test", "secure"},
        {"a.test:8443", "https://a.test", "secure"},
        {"a.test:443", "https://a.test", NULL},
        {"10.0.0.0/8", "http://10.9.9.9", NULL},
        {"10.0.0.0/8", "http://11.0.0.0", "plain"},
        {"fd00::/8", "http://[fd12::1]", NULL},
        {"fd12::1", "http://[fd12::1]", NULL},
        {",, ./,10.0.0.0/99,<local>", "http://10.0.0.0", "plain"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_URL struct url url = {0};
        assert_true(url_parse(&url, view_of(cases[i].url), NULL));
        const char *chosen = upstream_choose(&(struct upstream){"secure", "plain", cases[i].bypass}, &url);
        if (cases[i].proxy ? !string_equal(chosen, cases[i].proxy) : chosen != NULL)
            fail_msg("case %zu, %s", i, cases[i].url);
    }
}

static void a_proxy_is_described_without_its_password(void **state)
{
    AUTO_BUF struct buf text = {0};
    assert_false(upstream_describe(&text, &(struct upstream){.bypass = "*"}));
    assert_true(upstream_describe(&text, &(struct upstream){"http://me:p@s/s@a.test:1/", "me:pass@b.test:2", NULL}));
    assert_contains(buf_string(&text), "the proxy http://a.test:1 or b.test:2. It makes the connection");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_range_ends_where_it_should),
        cmocka_unit_test(no_ipv6_wrapping_changes_the_class_of_an_ipv4_address),
        cmocka_unit_test(only_whole_internet_addresses_are_read),
        cmocka_unit_test(a_grant_covers_what_it_names_and_no_more),
        cmocka_unit_test(a_name_leads_to_a_private_address_only_where_the_person_said_so),
        cmocka_unit_test(a_servers_own_list_opens_a_private_address_but_no_metadata),
        cmocka_unit_test(no_prompt_offers_a_metadata_address),
        cmocka_unit_test(no_proxy_is_read_as_people_write_it),
        cmocka_unit_test(a_proxy_is_described_without_its_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
