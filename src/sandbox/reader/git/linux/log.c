/* Commits, newest first: id, date, author and subject on a line each. */
#include "sandbox/reader/git/linux/repository.h"

#include <time.h>

enum { SHOWN_ID = 10 };

struct history {
    struct view revision;
    struct view count;
    struct view path;
    struct view bodies; /* not empty if each message is wanted whole */
};

static struct history history_of(struct view fields)
{
    struct history history;
    (void)field_next(&fields, &history.revision);
    (void)field_next(&fields, &history.count);
    (void)field_next(&fields, &history.path);
    (void)field_next(&fields, &history.bodies);
    return history;
}

/* What stands at `path`; zero if nothing does. */
static git_oid id_at(const git_commit *commit, const char *path)
{
    git_oid id = {0};
    git_tree *tree = NULL;
    git_tree_entry *entry = NULL;
    if (git_commit_tree(&tree, commit) == 0 && git_tree_entry_bypath(&entry, tree, path) == 0)
        id = *git_tree_entry_id(entry);
    git_tree_entry_free(entry);
    git_tree_free(tree);
    return id;
}

static bool touches(const git_commit *commit, const char *path)
{
    git_oid own = id_at(commit, path);
    for (unsigned i = 0; i < git_commit_parentcount(commit); i++) {
        AUTO_COMMIT git_commit *parent = NULL;
        git_oid inherited = git_commit_parent(&parent, commit, i) == 0 ? id_at(parent, path) : (git_oid){0};
        if (git_oid_equal(&own, &inherited))
            return false;
    }
    return git_commit_parentcount(commit) || !git_oid_is_zero(&own);
}

static void say_commit(struct buf *out, git_commit *commit, bool body)
{
    const git_signature *author = git_commit_author(commit);
    time_t when = (time_t)((uint64_t)author->when.time + (uint64_t)author->when.offset * 60);
    struct tm day = {0};
    (void)gmtime_r(&when, &day);
    buf_format(out, "%.*s %04ld-%02d-%02d %s: %.*s\n", SHOWN_ID, git_oid_tostr_s(git_commit_id(commit)),
               day.tm_year + 1900L, day.tm_mon + 1, day.tm_mday, author->name,
               VIEW_ARGS(view_of(git_commit_summary(commit))));
    if (body && git_commit_body(commit))
        buf_format(out, "\n%s\n\n", git_commit_body(commit));
}

bool log_answer(struct buf *out, const struct query *query)
{
    struct history history = history_of(query->fields);
    AUTO_FREE char *path = view_copy(history.path);
    AUTO_REPOSITORY git_repository *repository = repository_open(query);
    AUTO_COMMIT git_commit *tip = repository ? commit_find(repository, history.revision) : NULL;
    git_revwalk *walk = NULL;
    uint64_t left = 0;
    if (!tip || !view_to_number(history.count, &left) || git_revwalk_new(&walk, repository) != 0)
        return false;
    int status = git_revwalk_push(walk, git_commit_id(tip));
    for (git_oid id; left && status == 0 && (status = git_revwalk_next(&id, walk)) == 0;) {
        AUTO_COMMIT git_commit *commit = NULL;
        status = git_commit_lookup(&commit, repository, &id);
        if (status == 0 && (!*path || touches(commit, path))) {
            say_commit(out, commit, history.bodies.len);
            left--;
        }
    }
    git_revwalk_free(walk);
    return status == 0 || status == GIT_ITEROVER;
}

void log_fallback(struct strings *arguments, const struct query *query)
{
    struct history history = history_of(query->fields);
    words_add(arguments, "log --no-color --no-patch --no-show-signature --no-notes --no-follow --date=short");
    strings_take(arguments, string_format("--abbrev=%d", SHOWN_ID));
    strings_take(arguments, string_format("--format=%%h %%ad %%an: %%s%s", history.bodies.len ? "%n%+b" : ""));
    strings_take(arguments, string_format("--max-count=%.*s", VIEW_ARGS(history.count)));
    commit_add_argument(arguments, history.revision);
    strings_add(arguments, "--");
    if (history.path.len)
        strings_take(arguments, view_copy(history.path));
}
