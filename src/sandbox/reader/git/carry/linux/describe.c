/* Says what a landing does to refs, the stash and the index: in words, and as records that the gate can judge. */
#include "core/base/digest.h"
#include "core/os/file.h"
#include "core/proto/fields.h"
#include "sandbox/reader/git/carry/linux/job.h"
#include "sandbox/reader/git/linux/commits.h"
#include "sandbox/tree/workspace/roots.h"

#include <string.h>

enum { MAX_REFS = 40, MAX_NAMES = 20, MAX_COMMITS = 10 };

static const struct {
    const char *prefix;
    const char *word;
} ref_kinds[] = {
    {"refs/heads/", "branch "}, {"refs/tags/", "tag "}, {"refs/remotes/", "remote branch "}, {"refs/", ""}, {"", ""}};

static void describe_record(struct carry *carry, const char *name, struct view before, struct view after)
{
    AUTO_BUF struct buf fields = {0};
    field_add(&fields, view_of(name));
    field_add(&fields, before);
    field_add(&fields, after);
    field_add_tagged(&carry->answer, CARRY_RECORD, buf_view(&fields));
}

/* As the file that git keeps for a ref of this name. */
static void describe_record_ref(struct carry *carry, const char *name, const char *before, const char *after)
{
    AUTO_FREE char *file = path_join(string_starts(name, "refs/") ? "" : carry->result.own, name);
    AUTO_FREE char *old_text = string_format("%s%s", before, *before ? "\n" : "");
    AUTO_FREE char *new_text = string_format("%s%s", after, *after ? "\n" : "");
    describe_record(carry, file, view_of(old_text), view_of(new_text));
}

static void describe_ref_name(struct buf *out, const char *name)
{
    size_t kind = 0;
    while (!string_starts(name, ref_kinds[kind].prefix))
        kind++;
    buf_append_string(out, ref_kinds[kind].word);
    line_append(out, view_of(name + strlen(ref_kinds[kind].prefix)));
}

static void describe_value(struct buf *out, const char *value, const char *absent)
{
    if (string_starts(value, SIDE_SYMBOLIC))
        describe_ref_name(out, value + strlen(SIDE_SYMBOLIC));
    else
        buf_format(out, "%.*s", *value ? SHORT_ID : (int)strlen(absent), *value ? value : absent);
}

/* Lists the commits that `tip` has and `base` lacks, or with an empty `base` the newest. */
static bool describe_commits(struct buf *out, const struct carry *carry, char sign, const char *tip, const char *base)
{
    AUTO_BUF struct buf range = {0};
    AUTO_BUF struct buf listing = {0};
    if (!*tip || string_starts(tip, SIDE_SYMBOLIC) || string_equal(tip, base))
        return true;
    buf_format(&range, "%s\n%s%s\n", tip, *base ? "^" : "", base);
    if (!plumbing_run(&listing, &carry->result.git, buf_view(&range), "log -z {} --stdin", "--format=%H %s"))
        return false;
    struct view rest = buf_view(&listing);
    size_t count = 0;
    for (struct view subject, id; view_split(&rest, '\0', &subject) && view_split(&subject, ' ', &id);) {
        if (count++ >= MAX_COMMITS)
            continue;
        buf_format(out, "  %c %.*s ", sign, SHORT_ID, id.data);
        line_append(out, subject);
        buf_append_byte(out, '\n');
    }
    if (count > MAX_COMMITS)
        buf_format(out, "  %c and %zu more\n", sign, count - MAX_COMMITS);
    return true;
}

static bool describe_move(struct buf *out, const struct carry *carry, const char *name)
{
    const char *before = texts_get(&carry->real.refs, name);
    const char *after = texts_get(&carry->result.refs, name);
    bool had_id = *before && !string_starts(before, SIDE_SYMBOLIC);
    bool has_id = *after && !string_starts(after, SIDE_SYMBOLIC);
    describe_ref_name(out, name);
    buf_append_string(out, ": ");
    describe_value(out, before, "(new)");
    buf_append_string(out, " -> ");
    describe_value(out, after, "(deleted)");
    buf_append_byte(out, '\n');
    return describe_commits(out, carry, '+', after, had_id ? before : carry->real.commit) &&
           describe_commits(out, carry, '-', before, has_id ? after : carry->result.commit);
}

static bool describe_refs(struct buf *out, struct carry *carry)
{
    AUTO_STRINGS struct strings names = {0};
    texts_compare(&names, &carry->real.refs, &carry->result.refs);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        describe_record_ref(carry, name, texts_get(&carry->real.refs, name), texts_get(&carry->result.refs, name));
        if (i < MAX_REFS && !describe_move(out, carry, name))
            return false;
    }
    if (names.count > MAX_REFS)
        buf_format(out, "and %zu more refs\n", names.count - MAX_REFS);
    return true;
}

static void describe_stashes(struct buf *out, char sign, const struct strings *stashes, const struct strings *others)
{
    for (size_t i = 0; i < stashes->count; i++) {
        const char *entry = stashes->items[i];
        if (strings_contain(others, entry))
            continue;
        buf_format(out, "stash: %c %.*s", sign, SHORT_ID, entry);
        line_append(out, view_of(entry + strcspn(entry, " ")));
        buf_append_byte(out, '\n');
    }
}

static void describe_stash(struct buf *out, struct carry *carry)
{
    const struct strings *real = &carry->real.stash;
    const struct strings *result = &carry->result.stash;
    const char *old_top = real->count ? real->items[real->count - 1] : "";
    const char *new_top = result->count ? result->items[result->count - 1] : "";
    AUTO_FREE char *before = view_copy((struct view){old_top, strcspn(old_top, " ")});
    AUTO_FREE char *after = view_copy((struct view){new_top, strcspn(new_top, " ")});
    size_t length = out->len;
    describe_stashes(out, '+', result, real);
    describe_stashes(out, '-', real, result);
    if (out->len > length)
        describe_record_ref(carry, "refs/stash", before, after);
}

/* The index's own bytes change with every `git status`, so its record holds the entries that change. */
static void describe_staged(struct buf *out, struct carry *carry)
{
    AUTO_BUF struct buf before = {0};
    AUTO_BUF struct buf after = {0};
    size_t count = 0;
    for (size_t i = 0; i < carry->staged.count; i++) {
        const char *path = carry->staged.items[i];
        const char *value = texts_get(&carry->result.index, path);
        const char *committed = texts_get(&carry->result.tree, path);
        bool staged = !string_equal(value, committed);
        buf_format(&before, "%s\n%s", path, texts_get(&carry->real.index, path));
        buf_format(&after, "%s\n%s", path, value);
        if ((!staged && !string_equal(committed, texts_get(&carry->real.tree, path))) || count++ >= MAX_NAMES)
            continue;
        bool unmerged = *value && !strstr(value, " 0\n");
        buf_append_string(out, unmerged ? "unmerged: " : staged ? "staged: " : "no longer staged: ");
        line_append(out, view_of(path));
        buf_append_byte(out, '\n');
    }
    if (count > MAX_NAMES)
        buf_format(out, "staged: and %zu more\n", count - MAX_NAMES);
    AUTO_FREE char *name = path_join(carry->result.own, "index");
    if (carry->staged.count)
        describe_record(carry, name, view_of(digest_of(buf_view(&before)).hex),
                        view_of(digest_of(buf_view(&after)).hex));
}

/* Records the file if it changes, and says whether it does. */
static bool describe_file(struct carry *carry, const char *name)
{
    AUTO_FREE char *old_path = path_join(carry->real.common, name);
    AUTO_FREE char *new_path = path_join(carry->result.common, name);
    AUTO_BUF struct buf before = {0};
    AUTO_BUF struct buf after = {0};
    bool existed = file_read(&before, old_path, MIB(256), NULL);
    if (file_read(&after, new_path, MIB(256), NULL) == existed && view_equal(buf_view(&before), buf_view(&after)))
        return false;
    describe_record(carry, name, buf_view(&before), buf_view(&after));
    return true;
}

static void describe_operation(struct buf *out, struct carry *carry)
{
    AUTO_STRINGS struct strings names = {0};
    texts_compare(&names, &carry->real.files, &carry->result.files);
    for (size_t i = 0; i < names.count; i++)
        if (side_is_operation(&carry->result, names.items[i]))
            (void)describe_file(carry, names.items[i]);
    const char *going_on = side_operation(&carry->result);
    if (!side_shares_operation(&carry->real, &carry->result))
        buf_format(out, going_on ? "a %s is under way\n" : "the %s is over\n",
                   going_on ? going_on : side_operation(&carry->real));
}

bool carry_describe(struct carry *carry)
{
    AUTO_BUF struct buf tips = {0};
    AUTO_BUF struct buf text = {0};
    if (!carry_import(carry, &tips) || !describe_refs(&text, carry))
        return false;
    describe_stash(&text, carry);
    describe_staged(&text, carry);
    describe_operation(&text, carry);
    if (!carry->fresh && describe_file(carry, "shallow"))
        buf_append_string(&text, "some new commits come without their history\n");
    buf_append(&text, buf_view(&carry->settings));
    if (!carry_list_versions(carry, buf_view(&tips), &text))
        return false;
    field_add_tagged(&carry->answer, CARRY_TEXT, buf_view(&text));
    return true;
}
