/* Carries refs, HEAD and the stash over. */
#include "sandbox/reader/git/carry/linux/replay.h"

#include <stdlib.h>
#include <string.h>

#define BRANCHES "refs/heads/"
#define REMOTES "refs/remotes/"

static bool refs_is_symbolic(const char *value)
{
    return string_starts(value, SIDE_SYMBOLIC);
}

/* A branch's name, or an id. */
static const char *refs_shorten(const char *name)
{
    name += refs_is_symbolic(name) ? strlen(SIDE_SYMBOLIC) : 0;
    return string_starts(name, BRANCHES) ? name + strlen(BRANCHES) : name;
}

/* Git keeps refs as paths, so none can lie below another. */
static bool refs_has_room(const struct map *refs, const char *name)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(refs, &position));)
        if (*(const char *)entry->value && !string_equal(entry->key, name) &&
            (path_within(entry->key, name) || path_within(name, entry->key)))
            return false;
    return true;
}

/* Gives the draft's side of a ref a name of its own. */
static void refs_set_aside(struct map *wanted, struct carry *carry, const char *name, const char *id, const char *why)
{
    bool tag = string_starts(name, "refs/tags/");
    AUTO_FREE char *stem = string_copy(tag ? name + strlen("refs/tags/") : refs_shorten(name));
    for (char *slash; (slash = strchr(stem, '/'));)
        *slash = '-';
    for (int number = 1;; number++) {
        AUTO_FREE char *aside =
            string_format("%s%s-draft%.0d", tag ? "refs/tags/" : BRANCHES, stem, number > 1 ? number : 0);
        const char *taken = texts_get(wanted, aside);
        if (string_equal(taken, id))
            return;
        if (*taken || *texts_get(&carry->draft.refs, aside) || !refs_has_room(wanted, aside))
            continue;
        texts_set(wanted, view_of(aside), view_of(id));
        carry_say(carry, CARRY_NOTE, "%s %s, so the draft's side of it is now %s.", refs_shorten(name), why,
                  refs_shorten(aside));
        return;
    }
}

/* Both sides have changed a ref, and it exists on both. */
static bool refs_join(struct map *wanted, struct carry *carry, const char *name)
{
    const char *base = texts_get(&carry->base.refs, name);
    const char *draft = texts_get(&carry->draft.refs, name);
    const char *real = texts_get(&carry->real.refs, name);
    bool branch = string_starts(name, BRANCHES) || string_equal(name, "HEAD");
    AUTO_FREE char *joined = NULL;
    if (refs_is_symbolic(base) || refs_is_symbolic(draft) || refs_is_symbolic(real) ||
        !(branch || string_starts(name, "refs/tags/") || string_starts(name, "refs/notes/")))
        return true;
    if (branch && replay_descends(carry, real, draft))
        return true;
    if (branch && replay_descends(carry, draft, real) && (!*base || replay_descends(carry, real, base)))
        joined = string_copy(draft);
    else if (branch && !replay_commits(&joined, carry, base, draft, real))
        return false;
    if (!joined) {
        refs_set_aside(wanted, carry, name, draft, "was also changed outside, and the two do not fit together");
        return true;
    }
    texts_set(wanted, view_of(name), view_of(joined));
    if (!string_equal(joined, draft) && !string_equal(joined, real))
        carry_say(carry, CARRY_NOTE,
                  "%s has moved outside, so the draft's commits on it were replayed and have new ids.",
                  refs_shorten(name));
    return true;
}

/* Content that no commit gives a path cannot be judged, and a symbolic ref would send a later write elsewhere. */
static bool refs_may_land(const struct carry *carry, const struct map *commits, const char *name, const char *value)
{
    if (string_equal(name, "HEAD"))
        return string_starts(value, SIDE_SYMBOLIC BRANCHES) || map_has(commits, view_of(value));
    if (!string_starts(name, "refs/") &&
        (string_equal(name, "ORIG_HEAD") || (*value && !side_operation(&carry->draft))))
        return false;
    if (refs_is_symbolic(value))
        return string_starts(name, REMOTES) && string_starts(value, SIDE_SYMBOLIC REMOTES);
    return !*value || map_has(commits, view_of(value));
}

/* Which of the draft's values for these names lead to a commit. */
static bool refs_find_commits(struct map *commits, const struct carry *carry, const struct strings *names)
{
    AUTO_BUF struct buf asked = {0};
    AUTO_BUF struct buf listing = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *value = texts_get(&carry->draft.refs, names->items[i]);
        if (*value && !refs_is_symbolic(value))
            buf_format(&asked, "%s^{commit} %s\n", value, value);
    }
    if (asked.len && !plumbing_run(&listing, &carry->draft.git, buf_view(&asked), "cat-file --batch-check=%(rest)"))
        return false;
    struct view rest = buf_view(&listing);
    for (struct view id; view_split(&rest, '\n', &id);)
        texts_set(commits, id, id);
    return true;
}

static bool refs_choose_one(struct map *wanted, struct carry *carry, const char *name)
{
    const char *base = texts_get(&carry->base.refs, name);
    const char *draft = texts_get(&carry->draft.refs, name);
    const char *real = texts_get(&carry->real.refs, name);
    const char *head = texts_get(&carry->real.refs, "HEAD");
    bool taken_up = !string_equal(head, texts_get(&carry->base.refs, "HEAD")) && refs_is_symbolic(head) &&
                    string_equal(head + strlen(SIDE_SYMBOLIC), name);
    bool elsewhere = map_has(&carry->real.elsewhere, view_of(name));
    if (string_equal(real, draft) || (elsewhere && replay_descends(carry, real, draft)))
        return true;
    if (!*draft && (elsewhere || taken_up || !string_equal(real, base)))
        carry_say(carry, CARRY_NOTE, "%s %s outside, so it is not deleted.", refs_shorten(name),
                  string_equal(real, base) ? "is checked out" : "has moved");
    else if (elsewhere && !refs_is_symbolic(draft))
        refs_set_aside(wanted, carry, name, draft, "is checked out in another work tree");
    else if (*draft && !*real && !refs_is_symbolic(draft) && !refs_has_room(wanted, name))
        refs_set_aside(wanted, carry, name, draft, "clashes with the name of a ref that was made outside");
    else if (!*real || string_equal(real, base))
        texts_set(wanted, view_of(name), view_of(draft));
    else
        return refs_join(wanted, carry, name);
    return true;
}

/* Whether the person has no branch of the name that a HEAD of the draft's gives. */
static bool refs_is_own(const struct carry *carry, const char *head)
{
    const char *name = refs_is_symbolic(head) ? head + strlen(SIDE_SYMBOLIC) : NULL;
    return !name || (!*texts_get(&carry->base.refs, name) && !*texts_get(&carry->real.refs, name));
}

/* Whether the person has changed branch, or the files of theirs. */
static bool refs_person_has_moved(const struct carry *carry)
{
    const char *before = carry->base.commit;
    const char *now = carry->real.commit;
    return !string_equal(texts_get(&carry->base.refs, "HEAD"), texts_get(&carry->real.refs, "HEAD")) ||
           (!string_equal(before, now) &&
            (!*now || plumbing_status(NULL, &carry->real.git, VIEW(""), "diff-tree --quiet {} {}", before, now) != 0));
}

/* Whether the draft's own HEAD builds on the base and, if the person is still on that branch, on their commits too. */
static bool refs_can_follow(struct carry *carry, bool same_branch)
{
    const char *base = carry->base.commit;
    AUTO_FREE char *replayed = NULL;
    return replay_descends(carry, carry->draft.commit, base) &&
           (!same_branch || string_equal(carry->draft.commit, base) ||
            replay_descends(carry, carry->draft.commit, carry->real.commit) ||
            (replay_commits(&replayed, carry, base, carry->draft.commit, carry->real.commit) && replayed));
}

bool carry_is_apart(struct carry *carry)
{
    const char *left = texts_get(&carry->base.refs, "HEAD");
    const char *head = texts_get(&carry->draft.refs, "HEAD");
    const char *real = texts_get(&carry->real.refs, "HEAD");
    if (string_equal(head, left) || string_equal(head, real) || !(refs_is_symbolic(left) || refs_is_symbolic(head)) ||
        !*carry->base.commit || !refs_person_has_moved(carry) ||
        (refs_is_own(carry, head) && refs_can_follow(carry, string_equal(real, left))))
        return false;
    /* The draft may have deleted that branch. */
    bool gone = refs_is_symbolic(left) && !*texts_get(&carry->draft.refs, left + strlen(SIDE_SYMBOLIC));
    carry_say(carry, CARRY_HELD, "HEAD has moved outside since the draft left %.200s%s%s for %.200s" CARRY_APART,
              refs_shorten(left), gone ? " at " : "", gone ? carry->base.commit : "",
              refs_is_symbolic(head) ? refs_shorten(head) : "a detached HEAD");
    return true;
}

/* The draft's files follow the person's commits. So does a branch that it has started from the person's, or else those
 * commits would look like its own uncommitted edits. */
static bool refs_follow_person(struct map *wanted, struct carry *carry, const char *head)
{
    const char *name = refs_is_symbolic(head) ? head + strlen(SIDE_SYMBOLIC) : "HEAD";
    AUTO_FREE char *joined = NULL;
    if (!refs_is_own(carry, head) || !*carry->base.commit || string_equal(carry->base.commit, carry->real.commit) ||
        !string_equal(texts_get(wanted, name), carry->draft.commit))
        return true;
    if (string_equal(carry->draft.commit, carry->base.commit))
        joined = string_copy(carry->real.commit);
    else if (!replay_commits(&joined, carry, carry->base.commit, carry->draft.commit, carry->real.commit))
        return false;
    if (joined && *joined) {
        texts_set(wanted, view_of(name), view_of(joined));
        carry_say(carry, CARRY_NOTE, "%s now starts from the commits that were made outside meanwhile.",
                  refs_shorten(name));
    }
    return true;
}

static bool refs_choose_head(struct map *wanted, struct carry *carry)
{
    const char *base = texts_get(&carry->base.refs, "HEAD");
    const char *draft = texts_get(&carry->draft.refs, "HEAD");
    const char *real = texts_get(&carry->real.refs, "HEAD");
    const char *branch = refs_is_symbolic(draft) ? draft + strlen(SIDE_SYMBOLIC) : NULL;
    bool usable = !branch || (!map_has(&carry->real.elsewhere, view_of(branch)) &&
                              (*texts_get(wanted, branch) || !*carry->draft.commit));
    if (string_equal(real, draft))
        return true;
    if (string_equal(real, base) && usable) {
        texts_set(wanted, VIEW("HEAD"), view_of(draft));
        return refs_follow_person(wanted, carry, draft);
    }
    if (!branch && !refs_is_symbolic(base) && !refs_is_symbolic(real))
        return refs_join(wanted, carry, "HEAD");
    if (branch)
        carry_say(carry, CARRY_NOTE, "Branches were switched outside, so HEAD is at %s and not at %s.",
                  refs_shorten(real), refs_shorten(draft));
    else if (!replay_descends(carry, carry->real.commit, draft))
        refs_set_aside(wanted, carry, "HEAD", draft, "was also moved outside");
    return true;
}

/* The message is the one that `git switch -` looks for. */
static bool refs_write_head(const struct carry *carry, const char *value)
{
    const struct plumbing *git = &carry->result.git;
    AUTO_FREE char *message = string_format("checkout: moving from %s to %s",
                                            refs_shorten(texts_get(&carry->real.refs, "HEAD")), refs_shorten(value));
    if (refs_is_symbolic(value))
        return plumbing_run(NULL, git, VIEW(""), "symbolic-ref -m {} HEAD {}", message, value + strlen(SIDE_SYMBOLIC));
    return plumbing_run(NULL, git, VIEW(""), "update-ref --no-deref -m {} HEAD {}", message, value);
}

/* Deletions come first, since a new ref may need the room. */
static bool refs_write(const struct carry *carry, const struct map *wanted)
{
    const struct plumbing *git = &carry->result.git;
    AUTO_STRINGS struct strings names = {0};
    AUTO_BUF struct buf deletions = {0};
    AUTO_BUF struct buf updates = {0};
    texts_compare(&names, &carry->real.refs, wanted);
    for (size_t i = 0; i < names.count; i++) {
        const char *value = texts_get(wanted, names.items[i]);
        if (!*value)
            buf_format(&deletions, "delete %s%c%c", names.items[i], '\0', '\0');
        else if (!refs_is_symbolic(value) && !string_equal(names.items[i], "HEAD"))
            buf_format(&updates, "update %s%c%s%c%c", names.items[i], '\0', value, '\0', '\0');
    }
    const struct buf *batches[] = {&deletions, &updates};
    for (size_t i = 0; i < COUNT_OF(batches); i++)
        if (batches[i]->len && !plumbing_run(NULL, git, buf_view(batches[i]), "update-ref --no-deref -m {} -z --stdin",
                                             "holdfast: from a draft"))
            return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *value = texts_get(wanted, names.items[i]);
        if (string_equal(names.items[i], "HEAD")
                ? !refs_write_head(carry, value)
                : refs_is_symbolic(value) && !plumbing_run(NULL, git, VIEW(""), "symbolic-ref {} {}", names.items[i],
                                                           value + strlen(SIDE_SYMBOLIC)))
            return false;
    }
    return true;
}

bool carry_refs(struct carry *carry)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_TEXTS struct map commits = {0};
    AUTO_TEXTS struct map wanted = {0};
    texts_compare(&names, &carry->base.refs, &carry->draft.refs);
    if (!refs_find_commits(&commits, carry, &names))
        return false;
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&carry->real.refs, &position));)
        texts_set(&wanted, view_of(entry->key), view_of(entry->value));
    bool moves_head = false;
    for (int deleting = 1; deleting >= 0; deleting--)
        for (size_t i = 0; i < names.count; i++) {
            const char *name = names.items[i];
            const char *value = texts_get(&carry->draft.refs, name);
            bool lands = refs_may_land(carry, &commits, name, value);
            if ((*value == 0) != deleting)
                continue;
            if (carry->landing && !lands && (string_starts(name, "refs/") || string_equal(name, "HEAD")))
                carry_say(carry, CARRY_STAYS, "%s", name);
            if (carry->landing && !lands)
                continue;
            if (string_equal(name, "HEAD"))
                moves_head = true;
            else if (!refs_choose_one(&wanted, carry, name))
                return false;
        }
    return (!moves_head || refs_choose_head(&wanted, carry)) && refs_write(carry, &wanted);
}

static bool refs_drop_stashes(struct carry *carry)
{
    const struct strings *real = &carry->real.stash;
    size_t left = real->count;
    for (size_t i = 0; i < real->count; i++) {
        if (!strings_contain(&carry->base.stash, real->items[i]) ||
            strings_contain(&carry->draft.stash, real->items[i]))
            continue;
        AUTO_FREE char *entry = string_format("refs/stash@{%zu}", real->count - 1 - i);
        if (!(--left ? plumbing_run(NULL, &carry->result.git, VIEW(""), "reflog delete --updateref --rewrite {}", entry)
                     : plumbing_run(NULL, &carry->result.git, VIEW(""), "update-ref -d refs/stash")))
            return false;
    }
    return true;
}

bool carry_stash(struct carry *carry)
{
    if (!refs_drop_stashes(carry))
        return false;
    for (size_t i = 0; i < carry->draft.stash.count; i++) {
        const char *entry = carry->draft.stash.items[i];
        AUTO_FREE char *id = view_copy((struct view){entry, strcspn(entry, " ")});
        AUTO_FREE char *message = view_copy(view_from(view_of(entry), strlen(id) + 1));
        if (!strings_contain(&carry->base.stash, entry) && !strings_contain(&carry->real.stash, entry) &&
            !plumbing_run(NULL, &carry->result.git, VIEW(""), "update-ref --create-reflog -m {} refs/stash {}",
                          *message ? message : "stash", id))
            return false;
    }
    return true;
}
