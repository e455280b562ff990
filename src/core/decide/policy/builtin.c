#include "core/decide/policy/builtin.h"

#include "core/base/utf8.h"
#include "core/decide/policy/wildcard.h"

#include <string.h>

static const char *const hidden_names[] = {".env",     ".env.*",      ".netrc",     "id_rsa",        "id_dsa",
                                           "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk", NULL};
static const char *const not_hidden_names[] = {"*.example", "*.sample", "*.template", NULL};
static const char *const sealed_names[] = {"holdfast.policy.json", "dvalin.policy.json", ".dvalincodeignore", NULL};

/* At any depth, with all that lies below. One without a leading slash is the end of a name. */
static const struct {
    const char *path;
    const char *rule;
} guarded_paths[] = {
    {"/.githooks/", "hook folder"},
    {"/.husky/", "hook folder"},
    {"/.envrc/", ".envrc"},
    {".pth/", "*.pth"},
    {"/.mcp.json/", ".mcp.json"},
    {"/.vscode/tasks.json/", "editor tasks"},
    {"/.vscode/launch.json/", "editor tasks"},
    {"/.vscode/settings.json/", "editor tasks"},
    {".code-workspace/", "editor tasks"},
    {"/.zed/tasks.json/", "editor tasks"},
    {"/.idea/runconfigurations/", "editor tasks"},
    {"/.idea/workspace.xml/", "editor tasks"},
    {"/.github/workflows/", "CI workflow"},
    {"/.github/actions/", "CI workflow"},
    {"/.gitea/workflows/", "CI workflow"},
    {"/.forgejo/workflows/", "CI workflow"},
    {"/.gitlab-ci.yml/", "CI workflow"},
    {"/.circleci/", "CI workflow"},
    {"/.buildkite/", "CI workflow"},
    {"/.travis.yml/", "CI workflow"},
    {"/azure-pipelines.yml/", "CI workflow"},
    {"/bitbucket-pipelines.yml/", "CI workflow"},
    {"/jenkinsfile/", "CI workflow"},
};

/* What ordinary git commands write in a git directory. Each file may also have ".lock" after its name. */
static const char *const git_data_folders[] = {"objects",      "refs",      "logs", "rebase-merge",
                                               "rebase-apply", "sequencer", NULL};
static const char *const git_data_files[] = {"index",
                                             "index.stash.*",
                                             "next-index-*",
                                             "sharedindex.*",
                                             "head",
                                             "orig_head",
                                             "fetch_head",
                                             "merge_head",
                                             "rebase_head",
                                             "revert_head",
                                             "cherry_pick_head",
                                             "auto_merge",
                                             "merge_msg",
                                             "merge_mode",
                                             "merge_rr",
                                             "merge_autostash",
                                             "squash_msg",
                                             "commit_editmsg",
                                             "tag_editmsg",
                                             "packed-refs",
                                             "packed-refs.new",
                                             "bisect_ancestors_ok",
                                             "bisect_expected_rev",
                                             "bisect_log",
                                             "bisect_start",
                                             "bisect_terms",
                                             NULL};
/* Within those, what redirects git or names a program. */
static const char *const git_exceptions[] = {"/objects/info/alternates/",
                                             "/objects/info/http-alternates/",
                                             "/refs/replace/",
                                             "/rebase-merge/strategy/",
                                             "/rebase-apply/strategy/",
                                             "/sequencer/opts/",
                                             NULL};
static const char *const git_todo_files[] = {"/rebase-merge/git-rebase-todo/", "/sequencer/todo/", NULL};
static const char *const inert_todo_commands[] = {"pick",  "p", "reword", "r", "edit",   "e",    "squash", "s",
                                                  "fixup", "f", "drop",   "d", "break",  "b",    "label",  "l",
                                                  "reset", "t", "merge",  "m", "revert", "noop", NULL};
/* A submodule's name may hold slashes, so modules/a/refs/config could be the config of one called a/refs. */
static const char *const git_settings[] = {"/hooks/",  "/config/",          "/config.worktree/", "/commondir/",
                                           "/gitdir/", "/info/attributes/", "/info/grafts/",     NULL};

/* HFS+ skips the first four ranges, and case folding turns the others into ASCII. */
static const struct {
    uint32_t first;
    uint32_t last;
    const char *text;
} foldings[] = {
    {0x200c, 0x200f, ""},   {0x202a, 0x202e, ""},   {0x206a, 0x206f, ""},   {0xfeff, 0xfeff, ""},
    {0xdf, 0xdf, "ss"},     {0x1e9e, 0x1e9e, "ss"}, {0x17f, 0x17f, "s"},    {0x212a, 0x212a, "k"},
    {0xfb00, 0xfb00, "ff"}, {0xfb01, 0xfb01, "fi"}, {0xfb02, 0xfb02, "fl"}, {0xfb05, 0xfb06, "st"},
};

static size_t fold_character(struct buf *folded, struct view text)
{
    if ((unsigned char)text.data[0] < 0x80) {
        buf_append_byte(folded, ascii_lower(text.data[0]));
        return 1;
    }
    uint32_t code = 0;
    size_t length = utf8_decode(text, &code);
    struct view replacement = view_slice(text, 0, length);
    for (size_t i = 0; i < COUNT_OF(foldings); i++)
        if (code >= foldings[i].first && code <= foldings[i].last)
            replacement = view_of(foldings[i].text);
    buf_append(folded, replacement);
    return length;
}

void builtin_fold(struct buf *folded, const char *name)
{
    struct view rest = view_of(name);
    struct view part;
    buf_append_byte(folded, '/');
    while (view_split(&rest, '/', &part)) {
        size_t start = folded->len;
        /* NTFS reads a colon as the start of a stream's name, drops trailing dots and spaces, and has short names. */
        part = view_slice(part, 0, view_find_byte(part, ':'));
        while (part.len)
            part = view_from(part, fold_character(folded, part));
        while (folded->len > start && strchr(". ", folded->data[folded->len - 1]))
            buf_truncate(folded, folded->len - 1);
        if (view_is(view_from(buf_view(folded), start), "git~1")) {
            buf_truncate(folded, start);
            buf_append_string(folded, ".git");
        }
        buf_append_byte(folded, '/');
    }
}

static struct view last_name(struct view folded)
{
    size_t start = folded.len - 1;
    while (start && folded.data[start - 1] != '/')
        start--;
    return view_slice(folded, start, folded.len - 1);
}

static struct view first_name(struct view folded)
{
    struct view rest = view_from(folded, 1);
    return view_slice(rest, 0, view_find_byte(rest, '/'));
}

static struct view without_first(struct view folded)
{
    return view_from(folded, 1 + first_name(folded).len);
}

static const char *find_name(const char *const *patterns, struct view name)
{
    for (; *patterns; patterns++)
        if (wildcard_matches(view_of(*patterns), name))
            return *patterns;
    return NULL;
}

/* Whether `folded` is at or below `path`, or is no folder and stands where a parent of it would: a link, perhaps. */
static bool builtin_touches(struct view folded, bool folder, const char *path)
{
    struct view whole = view_of(path);
    if (view_find(folded, whole) != NOT_FOUND)
        return true;
    for (size_t length = 2; !folder && length < whole.len && length <= folded.len; length++)
        if (path[length - 1] == '/' && view_equal(view_from(folded, folded.len - length), view_slice(whole, 0, length)))
            return true;
    return false;
}

static bool touches_any(struct view folded, bool folder, const char *const *paths)
{
    for (; *paths; paths++)
        if (builtin_touches(folded, folder, *paths))
            return true;
    return false;
}

const char *builtin_hidden(struct view folded)
{
    struct view name = last_name(folded);
    return find_name(not_hidden_names, name) ? NULL : find_name(hidden_names, name);
}

const char *builtin_sealed(struct view folded)
{
    /* A folder of that name would stop the next run, so what lies below one is sealed too. */
    const char *found = NULL;
    for (; !found && folded.len > 1; folded = without_first(folded))
        found = find_name(sealed_names, first_name(folded));
    return found;
}

/* `inside` is relative to a git directory. */
static bool is_git_data(struct view inside, bool folder)
{
    struct view name = first_name(inside);
    struct view below = without_first(inside);
    if (view_is(name, "worktrees") && below.len > 1)
        return is_git_data(without_first(below), folder);
    if (folder || below.len > 1)
        return find_name(git_data_folders, name) != NULL;
    return find_name(git_data_files, view_slice(name, 0, name.len - (view_ends(name, ".lock") ? 5 : 0))) != NULL;
}

static bool is_submodule_data(struct view inside, bool folder)
{
    if (!view_starts(inside, "/modules/") || touches_any(inside, true, git_settings))
        return false;
    for (struct view rest = without_first(without_first(inside)); rest.len > 1; rest = without_first(rest))
        if (is_git_data(rest, folder))
            return true;
    return false;
}

/* Guarded, whatever it holds. */
static const char *guarded_by_name(struct view folded, bool folder)
{
    size_t git = view_find(folded, VIEW(".git/"));
    if (git != NOT_FOUND) {
        /* NAME.git is the usual name of a bare repository, which nothing needs to write without asking. */
        struct view inside = view_from(folded, git + strlen(".git"));
        /* The list of refs for dumb transports, which `git gc` rewrites. */
        if (!folder && view_is(folded, "/.git/info/refs/"))
            return NULL;
        bool data = folded.data[git - 1] == '/' && (is_git_data(inside, folder) || is_submodule_data(inside, folder));
        if (!data || touches_any(inside, folder, git_exceptions) || builtin_touches(inside, true, "/.git/"))
            return "git directory";
        return NULL;
    }
    /* Git takes no folder for a repository unless it has this file. */
    if (!folder && view_ends(folded, "/head/"))
        return "folder shaped like a repository";
    for (size_t i = 0; i < COUNT_OF(guarded_paths); i++)
        if (builtin_touches(folded, folder, guarded_paths[i].path))
            return guarded_paths[i].rule;
    return NULL;
}

static bool is_todo(struct view folded)
{
    return builtin_touches(folded, true, "/.git/") && touches_any(folded, true, git_todo_files);
}

static bool is_packed_refs(struct view folded)
{
    return builtin_touches(folded, true, "/.git/") && view_ends(folded, "/packed-refs/");
}

const char *builtin_guarded(struct view folded, bool folder)
{
    const char *rule = guarded_by_name(folded, folder);
    return !rule && (is_todo(folded) || is_packed_refs(folded)) ? "git directory" : rule;
}

/* Git follows a link in place of an object, a ref or a log, to read and to write. */
const char *builtin_guarded_link(struct view folded)
{
    return builtin_touches(folded, true, "/.git/") ? "link in a git directory" : NULL;
}

static bool todo_is_inert(struct view content)
{
    struct view line;
    while (view_split(&content, '\n', &line)) {
        line = view_trim(line);
        if (line.len && !view_starts(line, "#") &&
            !find_name(inert_todo_commands, view_slice(line, 0, view_find_byte(line, ' '))))
            return false;
    }
    return true;
}

bool builtin_content_is_inert(struct view folded, struct view content)
{
    if (guarded_by_name(folded, false))
        return false;
    if (is_todo(folded))
        return todo_is_inert(content);
    return is_packed_refs(folded) && view_find(content, VIEW("refs/replace/")) == NOT_FOUND;
}
