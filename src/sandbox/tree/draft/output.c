#include "sandbox/tree/draft/output.h"

#include "core/os/descriptor.h"
#include "sandbox/plan/git_settings.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/git_reader.h"

#include <stdlib.h>
#include <string.h>

/* The names in git's index, and each folder above one with a slash after it. */
struct indexed {
    struct map names;
    uint64_t stamp;
    bool known;
};

struct output_rules output_rules_of(struct tree *tree, int upper)
{
    struct output_rules rules = {.tree = tree, .drafted = stack_of(&tree->view.layout.roots[0])};
    rules.drafted.folders[STACK_UPPER] = upper;
    return rules;
}

void output_rules_free(struct output_rules *rules)
{
    ignores_free(&rules->of_real);
    ignores_free(&rules->of_draft);
    map_free(&rules->added, NULL);
    map_free(&rules->folders, free);
}

static void output_load(struct output_rules *rules)
{
    const struct tree *tree = rules->tree;
    struct ignores *const both[] = {&rules->of_real, &rules->of_draft};
    CLEANUP(git_settings_free) struct git_settings settings = {0};
    if (tree->layout->repository)
        git_settings_read(&settings, &(struct sandbox_setup){.layout = tree->layout, .caches = tree->folders.caches});
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        ignores_add(both[i], buf_view(&settings.ignored), VIEW(""));
        ignores_load_excludes(both[i], tree->layout);
    }
    rules->loaded = true;
}

static void output_add_tracked(struct map *names, struct view name)
{
    (void)map_slot(names, name);
    while ((name.len = path_parent_length(name)) && !map_has(names, (struct view){name.data, name.len + 1}))
        (void)map_slot(names, (struct view){name.data, name.len + 1});
}

static const struct indexed *output_read_index(struct tree *tree)
{
    uint64_t stamp = workspace_index_stamp(tree->workspace);
    if (!tree->indexed)
        tree->indexed = memory_new(1, sizeof *tree->indexed);
    else if (tree->indexed->stamp == stamp && tree->indexed->known)
        return tree->indexed;
    struct indexed *indexed = tree->indexed;
    AUTO_BUF struct buf answer = {0};
    map_free(&indexed->names, NULL);
    indexed->stamp = stamp;
    indexed->known = !tree->layout->repository ||
                     workspace_ask_git(tree->workspace, &answer, &(struct git_question){.job = "tracked"}, NULL);
    struct view names = buf_view(&answer);
    for (struct view name; view_split(&names, '\0', &name);)
        output_add_tracked(&indexed->names, name);
    return indexed;
}

static void output_read_indexes(struct output_rules *rules)
{
    AUTO_STRINGS struct strings added = {0};
    rules->indexed = output_read_index(rules->tree);
    repository_list_added(&added, rules->tree);
    for (size_t i = 0; i < added.count; i++)
        output_add_tracked(&rules->added, view_of(added.items[i]));
}

/* A tracked parent is a submodule, whose own index may list any name that exists. */
static bool output_may_be_tracked(struct output_rules *rules, const char *name, bool real)
{
    if (!rules->indexed)
        output_read_indexes(rules);
    const struct map *names = &rules->indexed->names;
    AUTO_FREE char *folder = string_format("%s/", name);
    for (struct view above = view_of(name); real && (above.len = path_parent_length(above));)
        if (map_has(names, above))
            return true;
    return !rules->indexed->known || map_has(names, view_of(name)) || map_has(names, view_of(folder)) ||
           map_has(&rules->added, view_of(name)) || map_has(&rules->added, view_of(folder));
}

static bool output_passes_git_directory(const char *name)
{
    struct view rest = view_of(name);
    for (struct view part; view_split(&rest, '/', &part);)
        if (view_is_caseless(part, ".git"))
            return true;
    return false;
}

/* The name beside which a job's version has been put as `name`; or NULL. The caller frees it. */
static char *output_find_original(const char *name)
{
    AUTO_FREE char *own = view_copy(databases_group(name));
    const char *dot = strrchr(own, '.');
    const char *number = dot && string_starts(dot, OUTPUT_JOB_MARK) ? dot + strlen(OUTPUT_JOB_MARK) : "";
    return *number && !number[strspn(number, "0123456789-")] && dot != own && dot[-1] != '/'
               ? view_copy((struct view){own, (size_t)(dot - own)})
               : NULL;
}

static bool output_is_covered(struct ignores *ignores, const struct stack *root, const char *name, bool folder)
{
    if (ignores_cover(ignores, root, name, folder) || (folder && ignores_cover_all_in(root, name)))
        return true;
    AUTO_FREE char *original = folder ? NULL : output_find_original(name);
    if (original)
        return ignores_cover(ignores, root, original, false);
    /* People ignore a database, and forget its log. */
    AUTO_FREE char *stem = view_copy(databases_stem(name));
    const char *leaf;
    struct stat status;
    AUTO_FD int parent = *stem && !folder && stack_look(root, stem, &status) ? stack_parent(root, stem, &leaf) : -1;
    return parent >= 0 && databases_is_one(parent, leaf, &status) && ignores_cover(ignores, root, stem, false);
}

static bool output_is_ignored(struct output_rules *rules, const char *name, bool folder, bool fresh)
{
    if (output_passes_git_directory(name))
        return false;
    if (!rules->loaded)
        output_load(rules);
    const struct stack real = stack_of_real(&rules->tree->layout->roots[0]);
    bool by_real = output_is_covered(&rules->of_real, &real, name, folder);
    bool by_draft = output_is_covered(&rules->of_draft, &rules->drafted, name, folder);
    struct stat status;
    if (!by_real && !by_draft)
        return false;
    bool exists = !fresh && stack_look(&real, name, &status);
    return (exists ? by_real : by_draft) && !output_may_be_tracked(rules, name, exists);
}

static int output_unit_of_folder(struct output_rules *rules, struct view name);

static int output_decide(struct output_rules *rules, const char *name, bool folder, bool fresh)
{
    int outer = output_unit_of_folder(rules, (struct view){name, path_parent_length(view_of(name))});
    if (outer > 0)
        return outer;
    return output_is_ignored(rules, name, folder, fresh) ? (int)strlen(name) : -1;
}

static int output_unit_of_folder(struct output_rules *rules, struct view name)
{
    int *known = map_get(&rules->folders, name);
    if (!name.len || known)
        return known ? *known : -1;
    AUTO_FREE char *text = view_copy(name);
    known = memory_new(1, sizeof *known);
    *known = output_decide(rules, text, true, false);
    *map_slot(&rules->folders, name) = known;
    return *known;
}

int output_unit(struct output_rules *rules, const char *name, bool folder)
{
    return output_decide(rules, name, folder, false);
}

int output_unit_of_new(struct output_rules *rules, const char *name, bool folder)
{
    return output_decide(rules, name, folder, true);
}

int output_unit_of_change(struct output_rules *rules, const struct change *change)
{
    if (change->unit || change->place.root != 0)
        return change->unit ? change->unit : -1;
    /* A rule for folders does not cover a file that stands, or will stand, in a folder's place. */
    bool folder = (change->before.kind == NODE_FOLDER || change->before.kind == NODE_ABSENT) &&
                  (change->after.kind == NODE_FOLDER || change->after.kind == NODE_ABSENT);
    return output_unit(rules, change->place.name, folder);
}

bool output_rules_are_sure(const struct output_rules *rules)
{
    return !rules->indexed || rules->indexed->known;
}
