/* The state of the index and the work tree, in the form of `git status --porcelain -z --branch`. */
#include "sandbox/reader/git/linux/repository.h"

static const struct {
    unsigned flag;
    unsigned column;
    char letter;
} letters[] = {
    {GIT_STATUS_INDEX_NEW, 0, 'A'},        {GIT_STATUS_INDEX_MODIFIED, 0, 'M'}, {GIT_STATUS_INDEX_DELETED, 0, 'D'},
    {GIT_STATUS_INDEX_TYPECHANGE, 0, 'T'}, {GIT_STATUS_WT_MODIFIED, 1, 'M'},    {GIT_STATUS_WT_DELETED, 1, 'D'},
    {GIT_STATUS_WT_TYPECHANGE, 1, 'T'},
};

static bool say_upstream(struct buf *out, git_repository *repository, git_reference *head)
{
    git_reference *upstream = NULL;
    if (git_branch_upstream(&upstream, head) != 0)
        return true;
    size_t ahead = 0;
    size_t behind = 0;
    const git_oid *theirs = git_reference_target(upstream);
    bool counted =
        theirs && git_graph_ahead_behind(&ahead, &behind, repository, git_reference_target(head), theirs) == 0;
    buf_format(out, "...%s", git_reference_shorthand(upstream));
    if (ahead)
        buf_format(out, " [ahead %zu%s", ahead, behind ? "," : "]");
    if (behind)
        buf_format(out, " %sbehind %zu]", ahead ? "" : "[", behind);
    git_reference_free(upstream);
    return counted;
}

static bool say_branch(struct buf *out, git_repository *repository)
{
    git_reference *head = NULL;
    if (git_repository_head(&head, repository) != 0)
        return false;
    bool branch = git_reference_is_branch(head);
    buf_format(out, "## %s", branch ? git_reference_shorthand(head) : "HEAD (no branch)");
    bool said = !branch || say_upstream(out, repository, head);
    buf_append_byte(out, '\0');
    git_reference_free(head);
    return said;
}

static void say_entry(struct buf *out, const git_status_entry *entry)
{
    char code[] = "  ";
    for (size_t i = 0; i < COUNT_OF(letters); i++)
        if (entry->status & letters[i].flag)
            code[letters[i].column] = letters[i].letter;
    const char *name = (entry->head_to_index ? entry->head_to_index : entry->index_to_workdir)->new_file.path;
    if (!string_equal(code, "  "))
        buf_format(out, "%s %s%c", code, name, '\0');
    if (entry->status & GIT_STATUS_WT_NEW)
        buf_format(out, "?? %s%c", name, '\0');
}

bool status_answer(struct buf *out, const struct query *query)
{
    AUTO_REPOSITORY git_repository *repository = repository_open(query);
    git_status_options options = {.version = GIT_STATUS_OPTIONS_VERSION, .flags = GIT_STATUS_OPT_INCLUDE_UNTRACKED};
    git_status_list *list = NULL;
    if (!repository || !say_branch(out, repository) || git_status_list_new(&list, repository, &options) != 0)
        return false;
    for (size_t i = 0; i < git_status_list_entrycount(list); i++)
        say_entry(out, git_status_byindex(list, i));
    git_status_list_free(list);
    return true;
}

void status_fallback(struct strings *arguments, const struct query *query)
{
    (void)query;
    words_add(arguments,
              "status --porcelain -z --branch --no-renames --untracked-files=normal --ignore-submodules=dirty");
}

bool blobs_answer(struct buf *out, const struct query *query)
{
    AUTO_FREE char *path = string_format("%s/index", query->git_directory);
    git_index *index = NULL;
    if (git_index_open(&index, path) != 0)
        return false;
    for (size_t i = 0; i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        buf_format(out, "%o %s %d\t%s%c", entry->mode, git_oid_tostr_s(&entry->id), git_index_entry_stage(entry),
                   entry->path, '\0');
    }
    git_index_free(index);
    return true;
}

void blobs_fallback(struct strings *arguments, const struct query *query)
{
    (void)query;
    words_add(arguments, "ls-files -z --stage --full-name");
}
