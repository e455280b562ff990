#include "core/decide/policy/paths.h"

#include "core/decide/policy/builtin.h"
#include "core/decide/policy/compose.h"
#include "core/decide/policy/dependencies.h"
#include "core/decide/policy/layer.h"

#include <string.h>

static const char built_in[] = "built-in";

struct subject {
    const char *name;
    struct view folded;
    bool folder;
    const struct view *content; /* NULL unless it is known */
    bool reading;               /* the readable classes need not be told apart */
    bool creating;              /* nor guarded from ordinary */
    const struct view *target;  /* NULL unless it becomes a symbolic link */
};

void path_rules_free(struct path_rules *rules)
{
    strings_free(&rules->own);
    strings_free(&rules->sealed);
    strings_free(&rules->guarded);
    strings_free(&rules->secrets_outside);
    strings_free(&rules->absent_files);
    strings_free(&rules->absent_folders);
}

struct strings *path_rules_list(struct path_rules *rules, char tag)
{
    struct strings *lists[] = {&rules->own,          &rules->sealed,        &rules->guarded, &rules->secrets_outside,
                               &rules->absent_files, &rules->absent_folders};
    size_t index = view_find_byte(VIEW(PATH_LIST_TAGS), tag);
    return index < COUNT_OF(lists) ? lists[index] : NULL;
}

void path_rules_add(struct path_rules *rules, char tag, struct view entry)
{
    struct strings *list = path_rules_list(rules, tag);
    AUTO_FREE char *text = view_copy(entry);
    if (list && !strings_contain(list, text))
        strings_add(list, text);
    rules->within_skill = rules->within_skill || tag == PATH_WITHIN_SKILL;
}

/* The entry that the subject is, lies below, or would redirect if it were a link in place of a parent. */
static const char *find_listed(const struct strings *list, const struct subject *subject)
{
    for (size_t i = 0; i < list->count; i++) {
        AUTO_BUF struct buf name = {0};
        AUTO_BUF struct buf entry = {0};
        compose_path(&name, list->items[i]);
        builtin_fold(&entry, buf_string(&name));
        size_t shared = subject->folder ? entry.len : size_min(entry.len, subject->folded.len);
        if (*subject->name &&
            view_equal(view_slice(subject->folded, 0, shared), view_slice(buf_view(&entry), 0, shared)))
            return list->items[i];
    }
    return NULL;
}

static const char *find_pattern(const struct layer *layer, const struct globs *globs, const struct subject *subject)
{
    const char *below = path_below(subject->name, layer->base);
    if (!below)
        return NULL;
    const char *pattern = globs_cover(globs, view_of(below), subject->folder);
    /* A folder whose whole content is covered counts as covered, so that nothing can be created in it either. */
    return !pattern && subject->folder && *subject->name ? globs_cover_content(globs, view_of(below)) : pattern;
}

static bool is_allowed(const struct layer *layer, const struct subject *subject)
{
    if (!layer->paths_listed || path_within(subject->name, ".git"))
        return true;
    if (subject->folder && path_below(layer->base, subject->name))
        return true;
    const char *below = path_below(subject->name, layer->base);
    if (!below)
        return false;
    struct view path = view_of(below);
    /* Unlike in an ignore file, an exception holds below an allowed parent: the other reading would allow more. */
    for (size_t end = 1; end <= path.len; end++)
        if ((end == path.len || path.data[end] == '/') &&
            globs_match(&layer->paths_allow, view_slice(path, 0, end), subject->folder || end < path.len) ==
                GLOB_NEGATED)
            return false;
    return globs_cover(&layer->paths_allow, path, subject->folder) ||
           (subject->folder && globs_reach_below(&layer->paths_allow, path));
}

/* Rules match resolved names. Any other spelling could slip past them, so it is refused. */
static bool is_resolved(const char *name)
{
    struct view rest = view_of(name);
    struct view part;
    if (view_ends(rest, "/"))
        return false;
    while (view_split(&rest, '/', &part))
        if (!part.len || view_is(part, ".") || view_is(part, ".."))
            return false;
    return true;
}

static bool escapes_denial(const struct path_rules *rules, const struct subject *subject, struct ruling *why)
{
    if (!is_resolved(subject->name))
        return ruling_give(why, built_in, RULE_UNRESOLVED, NULL);
    if (find_listed(&rules->own, subject))
        return ruling_give(why, built_in, RULE_OWN_FILE, NULL);
    for (size_t i = 0; i < rules->policy->count; i++) {
        const struct layer *layer = &rules->policy->layers[i];
        const char *pattern = find_pattern(layer, &layer->paths_deny, subject);
        if (pattern)
            return ruling_give(why, layer->name, RULE_PATHS_DENY, pattern);
        if (!is_allowed(layer, subject))
            return ruling_give(why, layer->name, RULE_PATHS_ALLOW, NULL);
    }
    return true;
}

static bool escapes_seal(const struct path_rules *rules, const struct subject *subject, struct ruling *why)
{
    if (builtin_sealed(subject->folded))
        return ruling_give(why, built_in, RULE_SEALED, "policy file");
    if (find_listed(&rules->sealed, subject))
        return ruling_give(why, built_in, RULE_SEALED, "Holdfast's own file");
    for (size_t i = 0; i < rules->policy->count; i++) {
        const struct layer *layer = &rules->policy->layers[i];
        const char *pattern = find_pattern(layer, &layer->paths_read_only, subject);
        if (pattern)
            return ruling_give(why, layer->name, RULE_PATHS_READ_ONLY, pattern);
    }
    return true;
}

/* Whether the subject lies in a dependency folder in which names mean nothing. They keep their meaning if that folder
 * lies in a guarded one, or if one of the person's programs or settings comes from it, as through PATH. They also keep
 * it in a git directory, since git enters a nested repository by itself. */
static bool paths_is_in_package(const struct path_rules *rules, const struct subject *subject,
                                struct dependencies *found)
{
    if (!dependencies_find(found, view_of(subject->name)) || view_find(subject->folded, VIEW("/.git/")) != NOT_FOUND)
        return false;
    AUTO_FREE char *top = view_copy(found->top);
    AUTO_BUF struct buf folded = {0};
    builtin_fold(&folded, top);
    for (size_t i = 0; i < rules->guarded.count; i++) {
        const struct strings entry = {&rules->guarded.items[i], 1};
        if (*entry.items[0] && find_listed(&entry, &(struct subject){.name = top, .folded = buf_view(&folded)}))
            return false;
    }
    return !builtin_guarded(buf_view(&folded), true);
}

/* A link would show a package's files under names that do mean something, and the person might save a secret there. */
static const char *paths_guard_link(const struct subject *subject)
{
    struct dependencies found;
    if (dependencies_are_named_by(*subject->target) && !dependencies_find(&found, view_of(subject->name)))
        return "link into a dependency folder";
    return builtin_guarded_link(subject->folded);
}

static bool escapes_guard(const struct path_rules *rules, const struct subject *subject, struct ruling *why)
{
    const char *rule = builtin_guarded(subject->folded, subject->folder);
    struct dependencies found;
    if (rule && paths_is_in_package(rules, subject, &found))
        rule = NULL;
    if (!rule && subject->target)
        rule = paths_guard_link(subject);
    if (rule && !(subject->content && builtin_content_is_inert(subject->folded, *subject->content)))
        return ruling_give(why, built_in, RULE_GUARDED, rule);
    if (rules->within_skill && *subject->name && *subject->name != '.')
        return ruling_give(why, built_in, RULE_GUARDED, "personal skill");
    for (size_t i = 0; i < rules->guarded.count; i++) {
        const struct strings entry = {&rules->guarded.items[i], 1};
        /* With the work tree itself on PATH, only the files at its top can be run by name. */
        if (*entry.items[0] ? find_listed(&entry, subject) != NULL : !subject->folder && !strchr(subject->name, '/'))
            return ruling_give(why, built_in, RULE_GUARDED, "on PATH, part of Holdfast, a git hook or git config");
    }
    return true;
}

/* Among packages, a pattern of the person's holds if it covers their whole folder, or gives more than a bare name. */
static bool paths_hides_by_place(const struct globs *hide, const struct subject *subject, struct view packages)
{
    for (size_t i = 0; i < hide->count; i++) {
        const struct globs one = {&hide->items[i], 1};
        const struct strings *parts = &one.items->parts;
        bool bare = !one.items->anchored || (parts->count == 2 && glob_is_any_depth(parts->items[0]));
        if (globs_cover(&one, bare ? packages : view_of(subject->name), bare))
            return true;
    }
    return false;
}

static const char *find_hiding(const struct path_rules *rules, const struct subject *subject)
{
    /* Git tracks none of its own files, and a pattern such as "config" is not meant for them. */
    if (subject->folder || (rules->hide && path_within(subject->name, ".git")))
        return NULL;
    const char *pattern =
        rules->hide ? globs_cover(rules->hide, view_of(subject->name), false) : builtin_hidden(subject->folded);
    struct dependencies found;
    if (!pattern || !paths_is_in_package(rules, subject, &found))
        return pattern;
    return rules->hide && paths_hides_by_place(rules->hide, subject, found.packages) ? pattern : NULL;
}

static enum path_class paths_classify(const struct path_rules *rules, struct subject subject, struct ruling *why)
{
    AUTO_BUF struct buf name = {0};
    AUTO_BUF struct buf folded = {0};
    /* Two spellings may be two files, of which git tracks one. */
    const char *exact = subject.name;
    compose_path(&name, subject.name);
    subject.name = buf_string(&name);
    builtin_fold(&folded, subject.name);
    subject.folded = buf_view(&folded);
    if (!escapes_denial(rules, &subject, why))
        return PATH_DENIED;
    const char *hidden = find_hiding(rules, &subject);
    if (subject.reading && !hidden)
        return PATH_SEALED;
    enum path_class class = PATH_ORDINARY;
    if (!escapes_seal(rules, &subject, why))
        class = PATH_SEALED;
    else if (subject.creating && !hidden)
        return PATH_ORDINARY;
    else if (!escapes_guard(rules, &subject, why))
        class = PATH_GUARDED;
    if (!hidden || (rules->tracked && map_has(rules->tracked, view_of(exact))))
        return class;
    /* A hidden file may be created unasked, which the other two classes forbid. Only denial keeps both promises. */
    if (class != PATH_ORDINARY)
        return PATH_DENIED;
    ruling_give(why, built_in, RULE_HIDE, hidden);
    return PATH_HIDDEN;
}

bool path_is_on_hide_list(const struct path_rules *rules, const char *name)
{
    AUTO_BUF struct buf composed = {0};
    AUTO_BUF struct buf folded = {0};
    compose_path(&composed, name);
    builtin_fold(&folded, buf_string(&composed));
    return find_hiding(rules, &(struct subject){.name = buf_string(&composed), .folded = buf_view(&folded)}) != NULL;
}

enum path_class path_classify(const struct path_rules *rules, const char *name, bool folder, struct ruling *why)
{
    return paths_classify(rules, (struct subject){.name = name, .folder = folder}, why);
}

bool path_may_read(const struct path_rules *rules, const char *name, bool folder)
{
    return path_is_readable(
        paths_classify(rules, (struct subject){.name = name, .folder = folder, .reading = true}, NULL));
}

bool path_may_create(const struct path_rules *rules, const char *name, bool folder)
{
    enum path_class class =
        paths_classify(rules, (struct subject){.name = name, .folder = folder, .creating = true}, NULL);
    return class != PATH_DENIED && class != PATH_SEALED;
}

enum path_class path_classify_content(const struct path_rules *rules, const char *name, struct view content,
                                      struct ruling *why)
{
    return paths_classify(rules, (struct subject){.name = name, .content = &content}, why);
}

enum path_class path_classify_change(const struct path_rules *rules, const struct change *change, struct ruling *why)
{
    const struct view target = buf_view(&change->content);
    if (change->after.kind == NODE_LINK)
        return paths_classify(
            rules, (struct subject){change->place.name, .folder = change->place.folder, .target = &target}, why);
    /* A change that was only observed comes without its content, which then proves nothing. */
    bool known = change->after.kind == NODE_FILE && change->after.size == change->content.len;
    bool emptied = change->after.kind == NODE_ABSENT && change->before.kind == NODE_FILE && !change->content.len;
    if ((known || emptied) && !change->place.folder)
        return path_classify_content(rules, change->place.name, buf_view(&change->content), why);
    return path_classify(rules, change->place.name, change->place.folder, why);
}
