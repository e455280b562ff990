/* Carries over what is staged. Only entries cross, never the index itself: its cached trees and file times could make
 * git believe in other content than the entries name. */
#include "core/os/file.h"
#include "sandbox/reader/git/carry/linux/replay.h"
#include "sandbox/tree/workspace/git_config.h"
#include "sandbox/tree/workspace/roots.h"

#include <stdlib.h>
#include <string.h>

#define MAX_INDEX MIB(512)

/* What a side has staged at `path`, as it would be on top of the result's commit. NULL at a conflict. */
static bool staged_rebase(char **value, struct carry *carry, const struct side *side, const char *path)
{
    return replay_merge(value, carry, texts_get(&side->tree, path), texts_get(&side->index, path),
                        texts_get(&carry->result.tree, path));
}

static bool staged_is_alike(const struct side *left, const struct side *right, const char *path)
{
    return string_equal(texts_get(&left->index, path), texts_get(&right->index, path)) &&
           string_equal(texts_get(&left->tree, path), texts_get(&right->tree, path));
}

/* At a conflict, what the person staged stays as it is. */
static bool staged_choose(char **value, struct carry *carry, const char *path)
{
    AUTO_FREE char *base = NULL;
    AUTO_FREE char *draft = NULL;
    AUTO_FREE char *real = NULL;
    if (!staged_rebase(&draft, carry, &carry->draft, path))
        return false;
    if (draft && staged_is_alike(&carry->base, &carry->real, path)) {
        *value = string_copy(draft);
        return true;
    }
    if (!staged_rebase(&base, carry, &carry->base, path) || !staged_rebase(&real, carry, &carry->real, path))
        return false;
    const char *persons = real ? real : texts_get(&carry->real.index, path);
    if (draft && !replay_merge(value, carry, base ? base : texts_get(&carry->base.index, path), draft, persons))
        return false;
    if (*value)
        return true;
    *value = string_copy(persons);
    if (!staged_is_alike(&carry->base, &carry->draft, path))
        carry_say(carry, CARRY_NOTE, "%.200s was also staged or committed outside, so the draft's is no longer staged.",
                  path);
    return true;
}

static bool staged_is_plain_path(const char *path)
{
    struct view rest = view_of(path);
    for (struct view part; view_split(&rest, '/', &part);)
        if (!part.len || view_is(part, ".") || view_is(part, "..") || view_is_caseless(part, ".git"))
            return false;
    return true;
}

/* Git notes an intent to add only for a file that it finds. */
static bool staged_add_intent(struct buf *paths, const struct carry *carry, const char *path)
{
    AUTO_FREE char *file = path_join(carry->result.git.work_tree, path);
    buf_format(paths, "%s%c", path, '\0');
    return carry_write(file, VIEW(""), carry->err);
}

static bool staged_is_sparse(const struct side *side)
{
    AUTO_FREE char *common = path_join(side->common, CARRY_SETTINGS);
    AUTO_FREE char *own = path_join(side->directory, "config.worktree");
    AUTO_BUF struct buf text = {0};
    (void)!file_read(&text, common, MIB(1), NULL);
    (void)!file_read(&text, own, MIB(2), NULL);
    AUTO_GIT_CONFIG struct git_config config = git_config_of(buf_view(&text));
    bool sparse = false;
    while (git_config_next(&config))
        if (git_config_is(&config, "core", "sparseCheckout"))
            sparse = view_is_caseless(buf_view(&config.value), "true");
    return sparse;
}

/* The bits that hide a file from `git status` are the person's to set. Only a sparse checkout sets one by itself. */
static bool staged_restore_bits(const struct carry *carry, const struct map *values)
{
    AUTO_BUF struct buf skipped = {0};
    AUTO_BUF struct buf assumed = {0};
    const struct side *skipping = staged_is_sparse(&carry->real) ? &carry->draft : &carry->real;
    for (size_t i = 0; i < carry->staged.count; i++) {
        const char *path = carry->staged.items[i];
        if (!view_ends(view_of(texts_get(values, path)), " 0\n"))
            continue;
        if (map_has(&skipping->skipped, view_of(path)))
            buf_format(&skipped, "%s%c", path, '\0');
        if (map_has(&carry->real.assumed, view_of(path)))
            buf_format(&assumed, "%s%c", path, '\0');
    }
    const struct plumbing *git = &carry->result.git;
    return (!skipped.len || plumbing_run(NULL, git, buf_view(&skipped), "update-index -z --skip-worktree --stdin")) &&
           (!assumed.len || plumbing_run(NULL, git, buf_view(&assumed), "update-index -z --assume-unchanged --stdin"));
}

static bool staged_write(struct carry *carry, const struct map *values)
{
    AUTO_BUF struct buf lines = {0};
    AUTO_BUF struct buf intents = {0};
    for (size_t i = 0; i < carry->staged.count; i++)
        replay_add_entry(&lines, carry->staged.items[i], texts_get(&carry->real.index, carry->staged.items[i]), "");
    for (size_t i = 0; i < carry->staged.count; i++) {
        const char *path = carry->staged.items[i];
        const char *value = texts_get(values, path);
        if (!staged_is_plain_path(path))
            return error_set(carry->err, ERROR_INVALID, "the index holds %.200s, which git would not check out", path);
        replay_add_entry(&lines, path, "", value);
        if (view_ends(view_of(value), SIDE_INTENT) && !staged_add_intent(&intents, carry, path))
            return false;
    }
    const struct plumbing *git = &carry->result.git;
    if (!plumbing_run(NULL, git, buf_view(&lines), "update-index -z --index-info") ||
        (intents.len &&
         !plumbing_run(NULL, git, buf_view(&intents), "add -N -f --pathspec-from-file=- --pathspec-file-nul")) ||
        !staged_restore_bits(carry, values))
        return false;
    /* What is judged is what git made of the entries. */
    strings_free(&carry->staged);
    if (!side_read_index(&carry->result))
        return false;
    texts_compare(&carry->staged, &carry->real.index, &carry->result.index);
    return true;
}

static void staged_tell_of_bits(struct carry *carry)
{
    AUTO_STRINGS struct strings paths = {0};
    if (!staged_is_sparse(&carry->real))
        texts_compare(&paths, &carry->base.skipped, &carry->draft.skipped);
    texts_compare(&paths, &carry->base.assumed, &carry->draft.assumed);
    for (size_t i = 0; i < paths.count; i++)
        if (map_has(&carry->draft.index, view_of(paths.items[i]))) {
            carry_say(carry, CARRY_STAYS, CARRY_SETTING "that hides changes to %.200s from git status", paths.items[i]);
            return;
        }
}

static bool staged_is_untouched(const struct carry *carry)
{
    AUTO_FREE char *base_path = path_join(carry->base.directory, "index");
    AUTO_FREE char *draft_path = path_join(carry->draft.directory, "index");
    AUTO_BUF struct buf base = {0};
    AUTO_BUF struct buf draft = {0};
    return string_equal(carry->result.commit, carry->real.commit) && file_read(&base, base_path, MAX_INDEX, NULL) &&
           file_read(&draft, draft_path, MAX_INDEX, NULL) && view_equal(buf_view(&base), buf_view(&draft));
}

/* Listing a large tree takes long, and two sides usually have the same. */
static bool staged_read_sides(struct carry *carry)
{
    carry->shares_tree = string_equal(carry->result.commit, carry->draft.commit);
    if (!side_read_index(&carry->real) || !side_read_tree(&carry->real) || !side_read_index(&carry->draft) ||
        !side_read_tree(&carry->draft))
        return false;
    if (carry->shares_base)
        carry->base = carry->real;
    if (carry->shares_tree)
        carry->result.tree = carry->draft.tree;
    return (carry->shares_base || (side_read_index(&carry->base) && side_read_tree(&carry->base))) &&
           (carry->shares_tree || side_read_tree(&carry->result));
}

static void staged_tell_of_added(struct carry *carry)
{
    size_t position = 0;
    for (const struct map_entry *entry; carry->landing && (entry = map_next(&carry->draft.index, &position));)
        if (!map_has(&carry->base.index, view_of(entry->key)))
            field_add_tagged(&carry->answer, CARRY_ADDED, view_of(entry->key));
}

bool carry_list_added(struct carry *carry)
{
    if (!carry->landing)
        return true;
    if (!side_read_index(&carry->draft) || !side_read_index(carry->shares_base ? &carry->real : &carry->base))
        return false;
    if (carry->shares_base)
        carry->base = carry->real;
    staged_tell_of_added(carry);
    return true;
}

bool carry_index(struct carry *carry)
{
    AUTO_STRINGS struct strings paths = {0};
    AUTO_TEXTS struct map values = {0};
    if (staged_is_untouched(carry))
        return true;
    if (!staged_read_sides(carry))
        return false;
    staged_tell_of_bits(carry);
    staged_tell_of_added(carry);
    texts_compare(&paths, &carry->base.index, &carry->draft.index);
    texts_compare(&paths, &carry->base.tree, &carry->draft.tree);
    texts_compare(&paths, &carry->real.tree, &carry->result.tree);
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *value = NULL;
        if (i && string_equal(paths.items[i], paths.items[i - 1]))
            continue;
        if (!staged_choose(&value, carry, paths.items[i]))
            return false;
        if (string_equal(value, texts_get(&carry->real.index, paths.items[i])))
            continue;
        strings_add(&carry->staged, paths.items[i]);
        texts_set(&values, view_of(paths.items[i]), view_of(value));
    }
    return !carry->staged.count || staged_write(carry, &values);
}
