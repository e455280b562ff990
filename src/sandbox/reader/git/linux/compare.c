/* Differences between commits, the index and the work tree: as `git diff --raw -z` lists them, and as a patch. */
#include "sandbox/reader/git/linux/repository.h"

struct comparison {
    struct view staged;
    struct view base;
    struct view commit;
    struct strings paths;
};

static void comparison_free(struct comparison *comparison)
{
    strings_free(&comparison->paths);
}

static struct comparison comparison_of(struct view fields)
{
    struct comparison comparison = {0};
    (void)field_next(&fields, &comparison.staged);
    (void)field_next(&fields, &comparison.base);
    (void)field_next(&fields, &comparison.commit);
    for (struct view path; field_next(&fields, &path);)
        strings_take(&comparison.paths, view_copy(path));
    return comparison;
}

static void tree_close(git_tree **tree)
{
    git_tree_free(*tree);
}

static bool find_tree(git_tree **tree, git_repository *repository, struct view revision)
{
    AUTO_COMMIT git_commit *commit = commit_find(repository, revision);
    return commit && git_commit_tree(tree, commit) == 0;
}

/* A first commit is compared with nothing, which NULL stands for. */
static bool find_base(git_tree **tree, git_repository *repository, const struct comparison *comparison)
{
    if (comparison->base.len)
        return find_tree(tree, repository, comparison->base);
    if (!comparison->commit.len)
        return git_repository_head_unborn(repository) == 1 || find_tree(tree, repository, VIEW("HEAD"));
    AUTO_COMMIT git_commit *commit = commit_find(repository, comparison->commit);
    AUTO_COMMIT git_commit *parent = NULL;
    return commit && (!git_commit_parentcount(commit) ||
                      (git_commit_parent(&parent, commit, 0) == 0 && git_commit_tree(tree, parent) == 0));
}

static bool compare(git_diff **diff, git_repository *repository, const struct comparison *comparison)
{
    git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION, .context_lines = 3};
    options.flags = GIT_DIFF_DISABLE_PATHSPEC_MATCH | GIT_DIFF_INCLUDE_TYPECHANGE;
    options.ignore_submodules = GIT_SUBMODULE_IGNORE_DIRTY;
    options.pathspec = (git_strarray){comparison->paths.items, comparison->paths.count};
    CLEANUP(tree_close) git_tree *base = NULL;
    CLEANUP(tree_close) git_tree *tip = NULL;
    if (!find_base(&base, repository, comparison))
        return false;
    if (comparison->commit.len)
        return find_tree(&tip, repository, comparison->commit) &&
               git_diff_tree_to_tree(diff, repository, base, tip, &options) == 0;
    if (comparison->staged.len)
        return git_diff_tree_to_index(diff, repository, base, NULL, &options) == 0;
    if (comparison->base.len)
        return git_diff_tree_to_workdir_with_index(diff, repository, base, &options) == 0;
    return git_diff_index_to_workdir(diff, repository, NULL, &options) == 0;
}

static bool answer(struct buf *out, const struct query *query, bool (*write)(struct buf *out, git_diff *diff))
{
    AUTO_REPOSITORY git_repository *repository = repository_open(query);
    CLEANUP(comparison_free) struct comparison comparison = comparison_of(query->fields);
    git_diff_find_options renames = {.version = GIT_DIFF_FIND_OPTIONS_VERSION, .flags = GIT_DIFF_FIND_RENAMES};
    git_diff *diff = NULL;
    bool done = repository && compare(&diff, repository, &comparison) && git_diff_find_similar(diff, &renames) == 0 &&
                write(out, diff);
    git_diff_free(diff);
    return done;
}

static bool write_list(struct buf *out, git_diff *diff)
{
    for (size_t i = 0; i < git_diff_num_deltas(diff); i++) {
        const git_diff_delta *delta = git_diff_get_delta(diff, i);
        buf_format(out, ":%06o %06o %s ", delta->old_file.mode, delta->new_file.mode,
                   git_oid_tostr_s(&delta->old_file.id));
        buf_format(out, "%s %c%c%s%c", git_oid_tostr_s(&delta->new_file.id), git_diff_status_char(delta->status), '\0',
                   delta->old_file.path, '\0');
        if (delta->status == GIT_DELTA_RENAMED)
            buf_format(out, "%s%c", delta->new_file.path, '\0');
    }
    return true;
}

static bool write_patch(struct buf *out, git_diff *diff)
{
    git_buf text = {0};
    bool written = git_diff_to_buf(&text, diff, GIT_DIFF_FORMAT_PATCH) == 0;
    buf_append(out, (struct view){text.ptr, text.size});
    git_buf_dispose(&text);
    return written;
}

static void add_arguments(struct strings *arguments, const struct query *query, const char *form)
{
    CLEANUP(comparison_free) struct comparison comparison = comparison_of(query->fields);
    bool alone = comparison.commit.len && !comparison.base.len;
    words_add(arguments, alone ? "show --format= -m --first-parent --no-show-signature --no-notes" : "diff");
    words_add(arguments, "-M --no-color --no-ext-diff --no-textconv --submodule=short --ignore-submodules=dirty");
    words_add(arguments, form);
    if (comparison.staged.len)
        strings_add(arguments, "--cached");
    if (comparison.base.len)
        commit_add_argument(arguments, comparison.base);
    if (comparison.commit.len)
        commit_add_argument(arguments, comparison.commit);
    strings_add(arguments, "--");
    strings_extend(arguments, &comparison.paths);
}

bool changes_answer(struct buf *out, const struct query *query)
{
    return answer(out, query, write_list);
}

void changes_fallback(struct strings *arguments, const struct query *query)
{
    add_arguments(arguments, query, "--raw -z --no-abbrev");
}

bool patch_answer(struct buf *out, const struct query *query)
{
    return answer(out, query, write_patch);
}

void patch_fallback(struct strings *arguments, const struct query *query)
{
    add_arguments(arguments, query, "--patch --src-prefix=a/ --dst-prefix=b/");
}
