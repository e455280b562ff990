#include "core/decide/policy/paths.h"
#include "core/decide/policy/sink.h"
#include "core/store/policy/parse.h"
#include "support/layers.h"

static bool permits(const struct policy *policy, const char *line)
{
    struct ruling why = {0};
    bool permitted = policy_permits_command(policy, line, &why);
    assert_true(permitted == !why.layer);
    return permitted;
}

static void an_invalid_layer_names_file_line_and_cause(void **state)
{
    static const char *const cases[][3] = {
        {"", "line 1", "empty"},
        {"\xef\xbb\xbf\r\n", "line 1", "empty"},
        {"\n[]", "line 2", "object"},
        {"{\"modes\": [],\n}", "line 1", "comma"},
        {"{\n\n\"path\": {}}", "line 3", "unknown key \"path\""},
        {"{\"paths\": {\n\"readonly\": []}}", "line 2", "allow, deny, readOnly"},
        {"{\"deny\": []}", "line 1", "unknown key"},
        {"{\"network\": \"off\",\n\"network\": \"on\"}", "line 2", "network"},
        {"{\n\"network\": false}", "line 2", "network: must be a string"},
        {"{\"network\": \"Off\"}", "line 1", "endpoint-only"},
        {"{\"tools\": null}", "line 1", "must be an object"},
        {"{\"tools\": {\"deny\": [\"shell, edit_file\"]}}", "line 1", "no tool name"},
        {"{\"paths\": {\"deny\": \"x\"}}", "line 1", "paths.deny: must be a list of strings"},
        {"{\"paths\": {\"deny\": [\"a\",\n1]}}", "line 2", "list of strings"},
        {"{\"paths\": {\"deny\": [\n\"a[\"]}}", "line 2", "bad pattern"},
        {"{\"commands\": {\"deny\": [\n\"(\"]}}", "line 2", "parenthesis"},
        {"{\"commands\": {\"deny\": [\"^rm\\b\"]}}", "line 1", "backspace"},
        {"{\"commands\": {\"defaultDeny\": \"true\"}}", "line 1", "true or false"},
        {"{\"modes\": [\"yolo\"]}", "line 1", "yolo"},
        {"{\"version\": 2}", "line 1", "version 1"},
        {"{\n\"$schema\": \"caf\xe9\"}", "line 2", "UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_POLICY struct policy *policy = policy_new();
        struct error err = {0};
        assert_false(
            policy_add_layer(policy, &(struct layer_source){"user", "my.json", "", view_of(cases[i][0])}, &err));
        assert_int_equal(err.kind, ERROR_DENIED);
        assert_contains(err.message, "my.json");
        assert_contains(err.message, cases[i][1]);
        assert_contains(err.message, cases[i][2]);
    }
}

static void a_policy_reads_the_same_however_it_is_saved(void **state)
{
    static const char text[] = "{\r\n\"$schema\": \"x\", \"version\": 1,\r\n\"network\": \"endpoint-only\"\r\n}\r\n";
    static const char *const forms[][3] = {
        {"", "", ""}, {"\xef\xbb\xbf", "", ""}, {"\xff\xfe", "", "0"}, {"\xfe\xff", "0", ""}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        AUTO_BUF struct buf bytes = {0};
        buf_append_string(&bytes, forms[i][0]);
        for (const char *byte = text; *byte; byte++) {
            buf_append(&bytes, *forms[i][1] ? VIEW("\0") : VIEW(""));
            buf_append_byte(&bytes, *byte);
            buf_append(&bytes, *forms[i][2] ? VIEW("\0") : VIEW(""));
        }
        AUTO_POLICY struct policy *policy = policy_new();
        struct error err = {0};
        assert_ok(policy_add_layer(policy, &(struct layer_source){"user", "p", "", buf_view(&bytes)}, &err), &err);
        assert_int_equal(policy_network(policy), NETWORK_ENDPOINT_ONLY);
    }
}

static void mode_aliases_name_their_modes(void **state)
{
    static const char *const cases[][2] = {{"{}", "yyyyy"},
                                           {"{'modes':[]}", "nnnnn"},
                                           {"{'modes':['chat','dvalin']}", "ynnnn"},
                                           {"{'modes':['cowork']}", "nynnn"},
                                           {"{'modes':['code']}", "nnyyy"},
                                           {"{'modes':['plan','review']}", "ynynn"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_POLICY struct policy *policy = policy_of(cases[i][0]);
        for (enum mode mode = MODE_PLAN; mode <= MODE_AUTO; mode++)
            assert_int_equal(policy_permits_mode(policy, mode, NULL), cases[i][1][mode] == 'y');
    }
}

static void a_denied_tool_names_its_rule_and_layer(void **state)
{
    AUTO_POLICY struct policy *policy = policy_of("{'tools':{'allow':['*_file','shell'],'deny':['delete_*']}}");
    struct ruling why = {0};
    assert_true(policy_permits_tool(policy, "read_file", &why));
    assert_false(policy_permits_tool(policy, "search_text", &why));
    assert_false(policy_permits_tool(policy, "delete_file", &why));
    assert_string_equal(why.rule, "tools.deny: delete_*");
    assert_string_equal(why.layer, "user");
}

static void under_allow_every_simple_command_must_match(void **state)
{
    AUTO_POLICY struct policy *policy = policy_of("{'commands':{'allow':['^ls\\\\b','^make$'],'deny':['-R']}}");
    assert_true(permits(policy, "ls -l && make"));
    static const char *const refused[] = {
        "ls && touch m", "ls; touch m", "ls | tee m", "ls\ntouch m", "ls & touch m", "ls $(touch m)", "ls `touch m`",
        "ls > m",        "X=1 ls",      "ls -R",      "ls -'R'",     "make all",     "./ls",          "",
        "# ls"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (permits(policy, refused[i]))
            fail_msg("permitted: %s", refused[i]);
}

static void deny_sees_the_line_and_each_command(void **state)
{
    AUTO_POLICY struct policy *policy = policy_of("{'commands':{'deny':['^curl\\\\b','\\\\| *sh']}}");
    assert_true(permits(policy, "echo curl > $HOME/x"));
    static const char *const refused[] = {"a && curl x", "'curl' x",           "/usr/bin/curl x",
                                          "X=1 curl",    "echo \"$(curl x)\"", "a | sh"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (permits(policy, refused[i]))
            fail_msg("permitted: %s", refused[i]);
}

static void an_undecided_match_refuses(void **state)
{
    AUTO_POLICY struct policy *deny = policy_of("{'commands':{'deny':['(a+)+$']}}");
    AUTO_POLICY struct policy *allow = policy_of("{'commands':{'allow':['(a+)+$|!']}}");
    AUTO_BUF struct buf line = {0};
    assert_true(permits(deny, "aaaa!") && permits(allow, "aaaa!"));
    assert_false(permits(deny, "b\xff"));
    /* No single starting position is costly here; only their sum is. */
    for (int i = 0; i < 2000; i++)
        buf_append_string(&line, "aaaaaaaaaaaaaa ");
    buf_append_string(&line, "x!");
    assert_false(permits(deny, buf_string(&line)));
    assert_false(permits(allow, buf_string(&line)));
}

static void a_repository_cannot_lift_default_deny(void **state)
{
    AUTO_POLICY struct policy *policy = policy_of("{'commands':{'allow':['^ls'],'defaultDeny':true}}");
    assert_true(permits(policy, "ls"));
    layer_add(policy, "machine", "", "{'commands':{'defaultDeny':true}}");
    layer_add(policy, "repository", "", "{'commands':{'allow':['.*'],'defaultDeny':false}}");
    struct ruling why = {0};
    assert_false(policy_permits_command(policy, "ls", &why));
    assert_string_equal(why.layer, "machine");
}

static void a_host_pattern_covers_whole_labels_and_its_port(void **state)
{
    static const struct {
        const char *host;
        bool permitted;
    } cases[] = {
        {"a.corp.example:443", true},
        {"a.b.CORP.example.:80", true},
        {"corp.example:443", false},
        {"evilcorp.example:443", false},
        {"a.corp.example.evil.test:443", false},
        {"PASTE.corp.example.:8443", false},
        {"one.test:8080", true},
        {"one.test:443", false},
        {"[0:0::1]:80", true},
        {"a.corp.example:22", false},
    };
    AUTO_POLICY struct policy *policy = policy_of("{'hosts':{'allow':['*.Corp.example','one.test:8080','[::1]'],"
                                                  "'deny':['paste.corp.example','*:22']}}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct host host;
        assert_true(host_parse(&host, view_of(cases[i].host), NULL));
        assert_int_equal(policy_permits_host(policy, &host, NULL), cases[i].permitted);
    }
}

static void the_hash_covers_name_base_and_bytes(void **state)
{
    static const char *const layers[][3] = {
        {"user", "", "{}"}, {"user", "", "{}"}, {"flag", "", "{}"}, {"user", "a", "{}"}, {"user", "", "{ }"}};
    struct digest hashes[COUNT_OF(layers)];
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        AUTO_POLICY struct policy *policy = policy_new();
        layer_add(policy, layers[i][0], layers[i][1], layers[i][2]);
        hashes[i] = policy_hash(policy);
        assert_int_equal(digest_equal(&hashes[i], &hashes[0]), i < 2);
    }
}

#define PICK(seed, list) ((list)[seeded_below(seed, COUNT_OF(list))])

/* Each key is left out, or takes one of three values. */
static void add_generated_terms(struct buf *text, uint64_t *seed)
{
    static const char *const choices[][4] = {
        {"providers", "{'allow':['openai']}", "{'allow':['https://a.example']}", "{'allow':[]}"},
        {"models", "{'allow':['m']}", "{'allow':['n']}", "{}"},
        {"hosts", "{'allow':['*.example']}", "{'deny':['a.example']}", "{'allow':['*'],'deny':['*:80']}"},
        {"mcp", "{'allow':['m']}", "{'allow':['n']}", "{'allow':[]}"},
        {"sandbox", "{'atLeast':'reduced'}", "{'atLeast':'direct'}", "{'atLeast':'transactions'}"},
        {"maxToolCalls", "1", "5", "50"},
        {"maxTokens", "1", "5", "50"},
        {"maxCostUsd", "0.5", "5", "50"},
        {"unattended", "{'maxPermissionMode':'plan','maxIterations':50}", "{'maxIterations':1,'maxWallMinutes':5}",
         "{'maxPermissionMode':'bypass','maxWallMinutes':0.5}"},
        {"audit", "{'detail':'full'}", "{'detail':'minimal','sinks':[]}", "{'sinks':[{'type':'syslog'}]}"},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        size_t choice = seeded_below(seed, COUNT_OF(choices[i]));
        if (choice)
            buf_format(text, "'%s':%s,", choices[i][0], choices[i][choice]);
    }
}

static void add_generated_layer(struct policy *policy, uint64_t *seed)
{
    static const char *const modes[] = {"", "'modes':['plan','code'],", "'modes':['ask','auto'],"};
    static const char *const networks[] = {"on", "on", "endpoint-only", "off"};
    static const char *const lists[] = {"allow", "deny"};
    static const char *const path_lists[] = {"allow", "deny", "readOnly"};
    static const char *const tools[] = {"shell", "*_file", "*", "x"};
    static const char *const commands[] = {"^ls", "^rm", ".", "x$"};
    static const char *const globs[] = {"a", "a/**", "*.c", "!*.c", "!a/b", "**", "b/", "!.env", ".*"};
    static const char *const bases[] = {"", "", "a"};
    AUTO_BUF struct buf text = {0};
    buf_format(&text, "{%s", PICK(seed, modes));
    add_generated_terms(&text, seed);
    buf_format(&text, "'network':'%s',", PICK(seed, networks));
    buf_format(&text, "'tools':{'%s':", PICK(seed, lists));
    buf_format(&text, "['%s']},", PICK(seed, tools));
    buf_format(&text, "'commands':{'defaultDeny':%s,", seeded_below(seed, 4) ? "false" : "true");
    buf_format(&text, "'%s':", PICK(seed, lists));
    buf_format(&text, "['%s']},", PICK(seed, commands));
    buf_format(&text, "'paths':{'%s':", PICK(seed, path_lists));
    buf_format(&text, "['%s',", PICK(seed, globs));
    buf_format(&text, "'%s']}}", PICK(seed, globs));
    const char *name = seeded_below(seed, 2) ? "repository" : "user";
    layer_add(policy, name, PICK(seed, bases), buf_string(&text));
}

/* One bit for each thing that the policy allows. */
static uint64_t allowed_by(const struct policy *policy)
{
    static const char *const lines[] = {"ls", "rm x", "ls && rm x", "ls > x"};
    static const char *const paths[] = {"a", "a/b", "a/b/c.c", "b/x", "c.c", ".env", "a/.env", ".git/config", ".envrc"};
    uint64_t bits = policy_permits_tool(policy, "shell", NULL);
    bits = bits << 1 | policy_permits_tool(policy, "read_file", NULL);
    for (enum mode mode = MODE_PLAN; mode <= MODE_AUTO; mode++)
        bits = bits << 1 | policy_permits_mode(policy, mode, NULL);
    for (enum network network = NETWORK_OFF; network <= NETWORK_ON; network++)
        bits = bits << 1 | policy_permits_network(policy, network, NULL);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        bits = bits << 1 | permits(policy, lines[i]);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        enum path_class class = path_classify(&(struct path_rules){.policy = policy}, paths[i], i == 0, NULL);
        bits = bits << 1 | path_is_readable(class);
        bits = bits << 1 | (class >= PATH_GUARDED);
        bits = bits << 1 | (class == PATH_ORDINARY || class == PATH_HIDDEN);
    }
    return bits;
}

enum { TERMS = 28 };

/* The same for the other keys. */
static uint64_t terms_allowed_by(const struct policy *policy)
{
    static const char *const urls[] = {"https://a.example", "http://b.example", "https://other.test"};
    static const char *const names[] = {"m", "n"};
    uint64_t bits = !policy_audits_in_full(policy);
    bits = bits << 1 | !policy_sink(policy, 0);
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        AUTO_URL struct url url = {0};
        assert_true(url_parse(&url, view_of(urls[i]), NULL));
        bits = bits << 1 | policy_permits_host(policy, &url.host, NULL);
        bits = bits << 1 | policy_permits_provider(policy, i == 1 ? "openai" : NULL, &url, NULL);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        bits = bits << 1 | policy_permits_model(policy, names[i], NULL);
        bits = bits << 1 | policy_permits_mcp(policy, names[i], NULL);
    }
    for (enum sandbox_tier tier = TIER_REDUCED; tier < TIER_TRANSACTIONS; tier++)
        bits = bits << 1 | policy_permits_sandbox(policy, tier, NULL);
    for (enum mode mode = MODE_ASK; mode <= MODE_AUTO; mode++)
        bits = bits << 1 | policy_permits_unattended(policy, mode, NULL);
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        double most = policy_limit(policy, limit, NULL);
        bits = bits << 1 | (most == 0 || most > 2);
        bits = bits << 1 | (most == 0 || most > 20);
    }
    return bits;
}

static void adding_a_layer_never_allows_more(void **state)
{
    enum { ROUNDS = 500 };
    uint64_t seed = 3;
    size_t narrowed = 0;
    uint64_t ever_refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        AUTO_POLICY struct policy *policy = policy_new();
        for (int layer = 0; layer < 4; layer++) {
            uint64_t before = allowed_by(policy);
            uint64_t terms = terms_allowed_by(policy);
            add_generated_layer(policy, &seed);
            assert_int_equal(terms_allowed_by(policy) & ~terms, 0);
            ever_refused |= terms & ~terms_allowed_by(policy);
            uint64_t after = allowed_by(policy);
            assert_int_equal(after & ~before, 0);
            narrowed += after != before;
        }
    }
    assert_true(narrowed > ROUNDS);
    assert_int_equal(ever_refused, (UINT64_C(1) << TERMS) - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_invalid_layer_names_file_line_and_cause),
        cmocka_unit_test(a_policy_reads_the_same_however_it_is_saved),
        cmocka_unit_test(mode_aliases_name_their_modes),
        cmocka_unit_test(a_denied_tool_names_its_rule_and_layer),
        cmocka_unit_test(under_allow_every_simple_command_must_match),
        cmocka_unit_test(deny_sees_the_line_and_each_command),
        cmocka_unit_test(an_undecided_match_refuses),
        cmocka_unit_test(a_repository_cannot_lift_default_deny),
        cmocka_unit_test(a_host_pattern_covers_whole_labels_and_its_port),
        cmocka_unit_test(the_hash_covers_name_base_and_bytes),
        cmocka_unit_test(adding_a_layer_never_allows_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
