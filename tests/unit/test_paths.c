#include "core/decide/policy/paths.h"
#include "support/layers.h"

/* `names` are separated by "|"; a folder's ends with "/". */
static void check(const struct path_rules *rules, enum path_class expected, const char *names)
{
    struct view rest = view_of(names);
    struct view item;
    while (view_split(&rest, '|', &item)) {
        bool folder = view_ends(item, "/");
        AUTO_FREE char *name = view_copy(view_slice(item, 0, item.len - folder));
        struct ruling why = {0};
        enum path_class class = path_classify(rules, name, folder, &why);
        if (class != expected)
            fail_msg("%.*s is of class %d, not %d (%s)", VIEW_ARGS(item), class, expected, why.rule);
        assert_true((class == PATH_ORDINARY) == !why.layer);
        assert_int_equal(path_may_read(rules, name, folder), path_is_readable(class));
    }
}

static void check_policy(const char *text, enum path_class expected, const char *names)
{
    AUTO_POLICY struct policy *policy = policy_of(text);
    check(&(struct path_rules){.policy = policy}, expected, names);
}

static void everyday_files_are_ordinary(void **state)
{
    check_policy("{}", PATH_ORDINARY,
                 "/|src/main.c|.gitignore|.github/|.github/CODEOWNERS|.vscode/"
                 "extensions.json|.env.example|.env.local.sample|.env/|.env/bin/python|id_rsa.pub|environment|head/"
                 "|src/hooks/use.js|config");
}

static void secrets_are_hidden_and_policy_files_sealed(void **state)
{
    check_policy("{}", PATH_HIDDEN, ".env|a/.env.local|.ENV|.netrc|keys/id_ed25519");
    check_policy(
        "{}", PATH_SEALED,
        "holdfast.policy.json|a/dvalin.policy.json|Holdfast.Policy.JSON|.dvalincodeignore|holdfast.policy.json/x");
}

static void a_hidden_name_does_not_open_a_sealed_or_guarded_place(void **state)
{
    check_policy("{'paths':{'readOnly':['docs']}}", PATH_DENIED, "docs/.env|.git/hooks/.env");
}

static void what_runs_outside_the_sandbox_is_guarded(void **state)
{
    check_policy(
        "{}", PATH_GUARDED,
        ".envrc|a/.envrc|lib/x.pth|.mcp.json|.vscode/tasks.json|.vscode|.github|.github/workflows/|.github/workflows/"
        "ci.yml|.gitlab-ci.yml|.husky/pre-commit|.githooks/|bare/HEAD|HEAD|x.git/config|x.git/HEAD|Jenkinsfile");
}

static void a_git_directory_is_guarded_but_for_its_data(void **state)
{
    check_policy(
        "{}", PATH_GUARDED,
        ".git|.git/|.git/config|.git/config.lock|.git/commondir|.git/hooks/pre-commit|.git/info/attributes|.git/"
        "unknown|.git/objects|.git/objects/info|.git/objects/info/alternates|.git/refs/replace/abc|.git/refs/replace|a/"
        "b/.git/config|a/.git|.git/worktrees/w/commondir|.git/worktrees/refs/config.worktree|.git/modules/m/"
        "config|.git/modules/m/hooks/x|.git/modules/a/refs/config|.git/modules/a/logs/hooks/x|.git/refs/x/.git/"
        "config|.git/rebase-merge/git-rebase-todo|.git/rebase-merge/strategy|.git/packed-refs|.git/index/x");
    check_policy(
        "{}", PATH_ORDINARY,
        ".git/HEAD|.git/index|.git/index.lock|.git/objects/|.git/objects/ab/cd|.git/refs/heads/config|.git/refs/"
        "remotes/origin/HEAD|.git/logs/HEAD|.git/ORIG_HEAD|.git/MERGE_MSG|.git/COMMIT_EDITMSG|.git/rebase-merge/"
        "onto|.git/worktrees/w/index|.git/modules/vendor/lib/objects/ab/cd|.git/modules/m/HEAD|a/.git/index");
}

static void no_spelling_of_git_escapes(void **state)
{
    check_policy("{}", PATH_GUARDED,
                 ".GIT/config|a/.Git/hooks/x|.git./config|.git "
                 "/config|GIT~1/config|.git::$INDEX_ALLOCATION/config|.g\u200cit/config|\ufeff.git/config|.git/objects/"
                 "INFO/alternate\u017f|.github/work\ufb02ows/x");
    check_policy("{}", PATH_DENIED, "./x|a/../x|a//b|/x|..");
}

static void content_decides_for_a_todo_and_packed_refs(void **state)
{
    static const struct {
        const char *name;
        const char *content;
        enum path_class class;
    } cases[] = {
        {".git/rebase-merge/git-rebase-todo", "pick abc exec\r\n\n# exec x\nsquash def y\n", PATH_ORDINARY},
        {".git/rebase-merge/git-rebase-todo", "pick abc\nexec touch m\n", PATH_GUARDED},
        {".git/worktrees/w/rebase-merge/git-rebase-todo", " x\ttouch m", PATH_GUARDED},
        {".git/packed-refs", "abc refs/heads/main\n", PATH_ORDINARY},
        {".git/packed-refs", "abc refs/replace/def\n", PATH_GUARDED},
        {".git/hooks/packed-refs", "", PATH_GUARDED},
        {".git/config", "", PATH_GUARDED},
    };
    AUTO_POLICY struct policy *policy = policy_new();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(path_classify_content(&(struct path_rules){.policy = policy}, cases[i].name,
                                               view_of(cases[i].content), NULL),
                         cases[i].class);
}

static void deny_and_read_only_follow_gitignore(void **state)
{
    static const char text[] =
        "{'paths':{'deny':['**/.env*','!.env.example','secrets/**'],'readOnly':['LICENSE','secrets']}}";
    check_policy(text, PATH_DENIED, ".env|a/.envrc|secrets/|secrets/a/b");
    check_policy(text, PATH_SEALED, "LICENSE|a/LICENSE");
    check_policy(text, PATH_ORDINARY, "/|.env.example|secrets.c");
}

static void both_spellings_of_an_accent_are_one_name(void **state)
{
    static const char names[] = "cl\u00e9/k|cle\u0301/k|\xff/cle\u0301/k|cle\u0301/\xff";
    check_policy("{'paths':{'deny':['cl\u00e9']}}", PATH_DENIED, names);
    check_policy("{'paths':{'deny':['cle\u0301']}}", PATH_DENIED, names);
    check_policy("{'paths':{'deny':['cle']}}", PATH_ORDINARY, names);
}

static void allow_is_anchored_and_lets_a_walk_through(void **state)
{
    static const char text[] = "{'paths':{'allow':['README.md','a/src/**','!a/src/keys']}}";
    check_policy(text, PATH_ORDINARY, "/|README.md|a/|a/src/|a/src/x/y.c|.git/index");
    check_policy(text, PATH_DENIED, "a/README.md|a|b/|a/b/|a/src/keys/|a/src/keys/k|b/.git/index");
    check_policy("{'paths':{'allow':[]}}", PATH_DENIED, "x|a/");
}

static void a_nested_policy_matches_from_its_own_folder(void **state)
{
    AUTO_POLICY struct policy *policy = policy_new();
    struct path_rules rules = {.policy = policy};
    layer_add(policy, "repository", "a/b", "{'paths':{'deny':['/key']}}");
    check(&rules, PATH_DENIED, "a/b/key");
    check(&rules, PATH_ORDINARY, "key|a/b/c/key|a/bkey");
    layer_add(policy, "repository", "a/b", "{'paths':{'allow':['src']}}");
    check(&rules, PATH_ORDINARY, "/|a/|a/b/|a/b/src/x");
    check(&rules, PATH_DENIED, "src/x|a/x|a/b/x");
}

static void listed_paths_cover_their_content_and_a_link_in_place_of_a_parent(void **state)
{
    AUTO_POLICY struct policy *policy = policy_new();
    CLEANUP(path_rules_free) struct path_rules rules = {.policy = policy};
    strings_add(&rules.own, "state/holdfast");
    strings_add(&rules.sealed, "ci/rules.json");
    strings_add(&rules.guarded, "tools/bin");
    check(&rules, PATH_DENIED, "state/holdfast/|state/holdfast/keys/k|state");
    check(&rules, PATH_SEALED, "ci/rules.json|ci");
    check(&rules, PATH_GUARDED, "tools/bin/|tools/bin/ls|tools|Tools/BIN/ls");
    check(&rules, PATH_ORDINARY, "/|state/|state/x|ci/|tools/|tools/binary|ls");
    strings_add(&rules.guarded, "");
    check(&rules, PATH_GUARDED, "ls");
    check(&rules, PATH_ORDINARY, "/|src/|src/ls");
}

#define SITE "lib/python3.12/site-packages/"

static void names_mean_nothing_in_a_dependency_folder(void **state)
{
    check_policy("{}", PATH_ORDINARY,
                 "node_modules/debug/.travis.yml|a/node_modules/rfdc/.github/workflows/|node_modules/x/.env|"
                 "node_modules/.bin/head|.venv/" SITE "_virtualenv.pth|a/any/" SITE "x/test/id_rsa|"
                 "v/lib64/pypy3.10/site-packages/x.pth");
}

static void a_folder_that_only_resembles_one_frees_no_name(void **state)
{
    check_policy("{}", PATH_HIDDEN,
                 "Node_Modules/x/.env|node_modules./x/.env|node_modules:x/.env|my_node_modules/.env|.venv/.env");
    check_policy("{}", PATH_GUARDED,
                 "site-packages/x.pth|" SITE "x.pth|.local/" SITE "x.pth|me/.LOCAL/" SITE "x.pth|"
                 "Library/Python/3.9/lib/python/site-packages/x.pth|v/etc/python3/site-packages/x.pth");
}

static void a_dependency_folder_opens_no_protected_place(void **state)
{
    check_policy("{}", PATH_GUARDED,
                 ".husky/node_modules/x|.github/actions/a/node_modules/x/index.js|.github/workflows/" SITE "x|"
                 ".git/hooks/node_modules/x|.git/refs/replace/node_modules/x|x.git/node_modules/x|"
                 "node_modules/x/.git|node_modules/x/.GIT/config");
    check_policy("{}", PATH_DENIED, ".husky/node_modules/.env");
    check_policy("{}", PATH_SEALED, "node_modules/x/holdfast.policy.json");
    check_policy("{'paths':{'deny':['.env']}}", PATH_DENIED, "node_modules/x/.env");
    check_policy("{'paths':{'readOnly':['*.yml']}}", PATH_SEALED, "node_modules/x/.travis.yml");
}

static void a_dependency_folder_on_path_keeps_its_names(void **state)
{
    AUTO_POLICY struct policy *policy = policy_new();
    CLEANUP(path_rules_free) struct path_rules rules = {.policy = policy};
    strings_add(&rules.guarded, "");
    strings_add(&rules.guarded, "node_modules/.bin");
    strings_add(&rules.guarded, ".venv/bin");
    check(&rules, PATH_GUARDED, "node_modules/.bin/git|node_modules/a/node_modules/b/.envrc|.venv/" SITE "x.pth");
    check(&rules, PATH_HIDDEN, "node_modules/x/.env");
    check(&rules, PATH_ORDINARY, "web/node_modules/x/.envrc|.venv2/" SITE "x.pth");
}

static void the_persons_hide_list_holds_among_packages_where_it_gives_a_place(void **state)
{
    static const char *const patterns[] = {"node_modules/sdk/own.pem", "private/", "*.pem", "**/*.key"};
    AUTO_POLICY struct policy *policy = policy_new();
    AUTO_GLOBS struct globs hide = {0};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        assert_true(globs_add(&hide, view_of(patterns[i]), false, NULL));
    const struct path_rules rules = {.policy = policy, .hide = &hide};
    check(&rules, PATH_HIDDEN, "a.pem|a.key|node_modules/sdk/own.pem|private/node_modules/x/index.js");
    check(&rules, PATH_ORDINARY, "v/" SITE "certifi/cacert.pem|node_modules/x/a.key|node_modules/x/private/a.js");
}

static void a_link_into_a_dependency_folder_is_guarded(void **state)
{
    static const struct {
        char *name;
        const char *target;
        enum path_class class;
    } cases[] = {
        {"config", "node_modules/x", PATH_GUARDED},
        {"step", "./NODE_MODULES", PATH_GUARDED},
        {"config", "step/site-packages/x", PATH_GUARDED},
        {"web/node_modules", "../node_modules", PATH_ORDINARY},
        {"web/node_modules/x", "../../node_modules/.pnpm/x", PATH_ORDINARY},
        {".venv/lib64", "lib", PATH_ORDINARY},
    };
    AUTO_POLICY struct policy *policy = policy_new();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct change change = {.place.name = cases[i].name, .after.kind = NODE_LINK};
        buf_append_string(&change.content, cases[i].target);
        assert_int_equal(path_classify_change(&(struct path_rules){.policy = policy}, &change, NULL), cases[i].class);
        buf_free(&change.content);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everyday_files_are_ordinary),
        cmocka_unit_test(secrets_are_hidden_and_policy_files_sealed),
        cmocka_unit_test(a_hidden_name_does_not_open_a_sealed_or_guarded_place),
        cmocka_unit_test(what_runs_outside_the_sandbox_is_guarded),
        cmocka_unit_test(a_git_directory_is_guarded_but_for_its_data),
        cmocka_unit_test(no_spelling_of_git_escapes),
        cmocka_unit_test(content_decides_for_a_todo_and_packed_refs),
        cmocka_unit_test(deny_and_read_only_follow_gitignore),
        cmocka_unit_test(both_spellings_of_an_accent_are_one_name),
        cmocka_unit_test(allow_is_anchored_and_lets_a_walk_through),
        cmocka_unit_test(a_nested_policy_matches_from_its_own_folder),
        cmocka_unit_test(listed_paths_cover_their_content_and_a_link_in_place_of_a_parent),
        cmocka_unit_test(names_mean_nothing_in_a_dependency_folder),
        cmocka_unit_test(a_folder_that_only_resembles_one_frees_no_name),
        cmocka_unit_test(a_dependency_folder_opens_no_protected_place),
        cmocka_unit_test(a_dependency_folder_on_path_keeps_its_names),
        cmocka_unit_test(the_persons_hide_list_holds_among_packages_where_it_gives_a_place),
        cmocka_unit_test(a_link_into_a_dependency_folder_is_guarded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
