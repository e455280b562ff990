#include "sandbox/reader/git/linux/repository.h"

static int stop_at_first(const git_config_entry *entry, void *context)
{
    (void)entry;
    (void)context;
    return 1;
}

static bool has_filters(git_repository *repository)
{
    git_config *config = NULL;
    bool found = git_repository_config(&config, repository) != 0 ||
                 git_config_foreach_match(config, "^filter\\.", stop_at_first, NULL) != 0;
    git_config_free(config);
    return found;
}

/* Sparse checkouts, conflicts, and files that are only announced or assumed unchanged are left to git. */
static bool has_plain_index(git_repository *repository)
{
    git_index *index = NULL;
    bool plain = git_repository_index(&index, repository) == 0;
    for (size_t i = 0; plain && i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        plain = !(entry->flags & (GIT_INDEX_ENTRY_VALID | GIT_INDEX_ENTRY_STAGEMASK)) &&
                !(entry->flags_extended & GIT_INDEX_ENTRY_EXTENDED_FLAGS);
    }
    git_index_free(index);
    return plain;
}

git_repository *repository_open(const struct query *query)
{
    git_repository *repository = NULL;
    unsigned flags = GIT_REPOSITORY_OPEN_NO_SEARCH | GIT_REPOSITORY_OPEN_NO_DOTGIT;
    if (git_repository_open_ext(&repository, query->git_directory, flags, NULL) == 0 &&
        git_repository_set_workdir(repository, query->work_tree, false) == 0 && !has_filters(repository) &&
        has_plain_index(repository))
        return repository;
    git_repository_free(repository);
    return NULL;
}

void repository_close(git_repository **repository)
{
    git_repository_free(*repository);
}

git_commit *commit_find(git_repository *repository, struct view revision)
{
    AUTO_FREE char *name = view_copy(revision);
    git_object *object = NULL;
    git_object *commit = NULL;
    if (git_revparse_single(&object, repository, name) == 0)
        (void)git_object_peel(&commit, object, GIT_OBJECT_COMMIT);
    git_object_free(object);
    return (git_commit *)commit;
}

void commit_close(git_commit **commit)
{
    git_commit_free(*commit);
}

void commit_add_argument(struct strings *arguments, struct view revision)
{
    strings_take(arguments, string_format("%.*s^{commit}", VIEW_ARGS(revision)));
}
