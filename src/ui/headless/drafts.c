#include "ui/headless/drafts.h"

#include "core/base/escape.h"
#include "core/os/file.h"
#include "core/os/work_tree.h"
#include "ui/headless/consent.h"
#include "ui/headless/drafts_text.h"
#include "ui/headless/input.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void drafts_free(struct drafts_errand *errand)
{
    strings_free(&errand->only);
    strings_free(&errand->with);
    json_free_variable(&errand->chosen);
}

static cJSON *drafts_fail(const struct error *err)
{
    cJSON *op = message_new("fail");
    message_set_error(op, err);
    return op;
}

/* Links are followed only on the way to the workspace, since the draft may have something else in place of one. */
static char *drafts_locate(const char *start, const char *top, const char *path)
{
    AUTO_BUF struct buf whole = {0};
    buf_append_string(&whole, path[0] == '/' || string_equal(start, "/") ? "" : start);
    for (struct view rest = view_of(path), part; view_split(&rest, '/', &part);) {
        if (view_is(part, "..")) {
            const char *slash = strrchr(buf_string(&whole), '/');
            buf_truncate(&whole, slash ? (size_t)(slash - whole.data) : 0);
        } else if (part.len && !view_is(part, ".")) {
            bool inside = path_within(buf_string(&whole), top);
            buf_format(&whole, "/%.*s", VIEW_ARGS(part));
            AUTO_FREE char *real = inside ? NULL : realpath(buf_string(&whole), NULL);
            if (real) {
                buf_truncate(&whole, 0);
                buf_append_string(&whole, string_equal(real, "/") ? "" : real);
            }
        }
    }
    return string_copy(whole.len ? buf_string(&whole) : "/");
}

bool drafts_prepare(struct drafts_errand *errand, const struct options *options, struct error *err)
{
    AUTO_FREE char *start = NULL;
    AUTO_FREE char *top = NULL;
    errand->options = options;
    if (options->operands.count > 1)
        return error_set(err, ERROR_USAGE, "%s takes one id; name paths with --only", options->name);
    if (!work_tree_find(&start, &top, options->folder ? options->folder : ".", err))
        return false;
    for (size_t i = 0; i < options->only.count; i++)
        strings_take(&errand->only, drafts_locate(start, top ? top : start, options->only.items[i]));
    for (size_t i = 0; i < options->with.count; i++)
        strings_take(&errand->with, drafts_locate(start, top ? top : start, options->with.items[i]));
    return true;
}

/* Each becomes a name as the gate's messages spell it. */
static bool drafts_name_paths(struct strings *paths, const char *root, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (!path_within(paths->items[i], root))
            return error_set(err, ERROR_USAGE, "%s is outside the workspace %s", paths->items[i], root);
        struct view below = view_from(view_of(paths->items[i]), strlen(root));
        AUTO_BUF struct buf name = {0};
        utf8_repair(&name, view_from(below, view_starts(below, "/")));
        string_replace(&paths->items[i], buf_string(&name));
    }
    return true;
}

cJSON *drafts_begin(struct drafts_errand *errand, const char *root)
{
    struct error err;
    if (!drafts_name_paths(&errand->only, root, &err) || !drafts_name_paths(&errand->with, root, &err))
        return drafts_fail(&err);
    if (strings_contain(&errand->with, ""))
        return drafts_fail(
            &(struct error){ERROR_USAGE, "--with cannot name the whole workspace; name each folder or guarded path"});
    cJSON *op = message_new("drafts");
    json_set_bool(op, "more", errand->options->command != COMMAND_DRAFTS);
    return op;
}

static bool drafts_choose(struct drafts_errand *errand, const cJSON *list, struct error *err)
{
    const struct options *options = errand->options;
    const char *id = options->operands.count ? options->operands.items[0] : NULL;
    const char *verb = options->command == COMMAND_DRAFTS_LAND   ? "land"
                       : options->command == COMMAND_DRAFTS_DROP ? "drop"
                                                                 : "show";
    const cJSON *found = NULL;
    size_t matches = 0;
    const cJSON *draft;
    cJSON_ArrayForEach(draft, json_array(list, "drafts")) {
        bool whole = !id || json_is(draft, "id", id);
        if (!whole && !(*id && string_starts(json_text(draft, "id"), id)))
            continue;
        found = draft;
        matches = whole ? 1 : matches + 1;
        if (whole)
            break;
    }
    if (!id && !found)
        return error_set(err, ERROR_NOT_FOUND, "there is no draft to %s in this workspace", verb);
    if (!found)
        return error_set(err, ERROR_NOT_FOUND, "this workspace has no draft \"%s\" to %s; holdfast drafts lists them",
                         id, verb);
    if (matches > 1)
        return error_set(err, ERROR_USAGE, "%zu drafts begin with %s; give more of the id, as holdfast drafts lists it",
                         matches, id);
    errand->chosen = json_copy(found);
    return true;
}

/* Whether `path` is one of the names or lies in one; or with `around`, holds one. */
static bool drafts_touches(const cJSON *names, const char *path, bool around)
{
    const cJSON *name;
    cJSON_ArrayForEach(name, names) {
        if (cJSON_IsString(name) &&
            (path_below(path, name->valuestring) || (around && path_below(name->valuestring, path))))
            return true;
    }
    return false;
}

static void drafts_select(cJSON *op, const struct drafts_errand *errand)
{
    const cJSON *ignored = json_array(errand->chosen, "ignored");
    cJSON *with = json_set(op, "with", json_new_array());
    for (size_t i = 0; i < errand->with.count; i++) {
        const char *path = errand->with.items[i];
        json_set_string(with, NULL, path);
        if (drafts_touches(ignored, path, false) || drafts_touches(json_array(errand->chosen, "files"), path, true) ||
            json_get(errand->chosen, "git"))
            continue;
        AUTO_BUF struct buf warning = {0};
        buf_append_string(&warning, "--with ");
        utf8_escape(&warning, view_of(path), ESCAPE_LINE);
        buf_append_string(&warning, " names nothing in the draft; holdfast drafts lists its ignored folders");
        input_warn(buf_string(&warning));
    }
    /* To ask for nothing but an ignored folder is to pick it. */
    for (size_t i = 0; i < errand->only.count; i++)
        if (drafts_touches(ignored, errand->only.items[i], false))
            json_set_string(with, NULL, errand->only.items[i]);
}

static bool drafts_confirm_drop(const struct drafts_errand *errand, int gate, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    drafts_text_describe(&text, errand->chosen, true);
    for (size_t i = 0; i < errand->only.count; i++) {
        buf_append_string(&text, "To drop: ");
        utf8_escape(&text, view_of(*errand->only.items[i] ? errand->only.items[i] : "."), ESCAPE_LINE);
        buf_append_byte(&text, '\n');
    }
    return fd_write_all(STDERR_FILENO, buf_view(&text), "standard error", err) &&
           (consent_confirm(errand->only.count ? "Throw that part away for good?" : "Throw it away for good?", gate) ||
            error_set(err, ERROR_REJECTED, "you did not say yes, so the draft stays as it is"));
}

static bool drafts_check(const struct drafts_errand *errand, int gate, struct error *err)
{
    const struct options *options = errand->options;
    bool dropping = options->command == COMMAND_DRAFTS_DROP;
    if (!dropping && json_string(errand->chosen, "damaged"))
        return error_set(err, ERROR_INVALID, "%s", json_text(errand->chosen, "damaged"));
    if (options->command == COMMAND_DRAFTS_LAND && !cJSON_GetArraySize(json_array(errand->chosen, "files")) &&
        !json_get(errand->chosen, "git") && !errand->only.count && !errand->with.count)
        return error_set(err, ERROR_NOT_FOUND, "the draft %s holds only %s; holdfast drafts lists it",
                         json_text(errand->chosen, "id"),
                         cJSON_GetArraySize(json_array(errand->chosen, "ignored"))
                             ? "ignored output, which lands if --with names it"
                             : "what never lands");
    if (options->command == COMMAND_DRAFTS_DIFF || options->yes)
        return true;
    if (!options->attended)
        return error_set(err, ERROR_REJECTED,
                         "nothing was %s, because there is no terminal to ask on. Run this in one, or look at the "
                         "draft with holdfast drafts diff and add --yes",
                         dropping ? "dropped" : "landed");
    return !dropping || drafts_confirm_drop(errand, gate, err);
}

cJSON *drafts_go_on(struct drafts_errand *errand, const cJSON *list, int gate)
{
    enum command command = errand->options->command;
    struct error err;
    if (!drafts_choose(errand, list, &err) || !drafts_check(errand, gate, &err))
        return drafts_fail(&err);
    cJSON *op = message_new(command == COMMAND_DRAFTS_DROP   ? "drop"
                            : command == COMMAND_DRAFTS_LAND ? "land"
                                                             : "draft_patch");
    json_set_string(op, "id", json_text(errand->chosen, "id"));
    if (errand->only.count)
        json_set_strings(op, "only", &errand->only);
    if (command != COMMAND_DRAFTS_DROP)
        drafts_select(op, errand);
    if (command == COMMAND_DRAFTS_DIFF && json_get(errand->chosen, "git"))
        input_warn("the draft also has changes to git, which a patch cannot hold; holdfast drafts lists them");
    if (command == COMMAND_DRAFTS_LAND)
        json_set_bool(op, "strict", errand->options->yes);
    return op;
}

/* To pick an ignored folder approves nothing within it, since no list has shown what that is. */
static bool drafts_is_named(const struct drafts_errand *errand, const char *path)
{
    for (size_t i = 0; i < errand->with.count; i++) {
        const char *named = errand->with.items[i];
        bool picks = false;
        const cJSON *unit;
        cJSON_ArrayForEach(unit, json_array(errand->chosen, "ignored")) {
            picks |= string_equal(cJSON_GetStringValue(unit), named);
        }
        if (picks ? string_equal(path, named) : path_below(path, named) != NULL)
            return true;
    }
    return false;
}

/* A folder that only comes or goes with a named path needs no name of its own. */
static bool drafts_leads_to_named(const struct drafts_errand *errand, const cJSON *effect)
{
    const cJSON *before = json_get(effect, "before");
    const cJSON *after = json_get(effect, "after");
    bool bare = (json_is(before, "kind", "absent") && json_is(after, "kind", "folder")) ||
                (json_is(before, "kind", "folder") && json_is(after, "kind", "absent"));
    for (size_t i = 0; bare && i < errand->with.count; i++)
        if (path_below(errand->with.items[i], json_text(effect, "path")))
            return true;
    return false;
}

cJSON *drafts_answer_yes(const struct drafts_errand *errand, const cJSON *request)
{
    const cJSON *first = NULL;
    size_t unnamed = 0;
    const cJSON *effect;
    cJSON_ArrayForEach(effect, json_array(request, "effects")) {
        if (!json_get(effect, "guarded") || drafts_is_named(errand, json_text(effect, "path")) ||
            drafts_leads_to_named(errand, effect))
            continue;
        if (!unnamed++ || json_true(first, "is_folder"))
            first = effect;
    }
    if (!unnamed)
        return consent_answer(request, true);
    AUTO_FREE char *others = unnamed > 1 ? string_format(", as are %zu more", unnamed - 1) : string_copy("");
    struct error err;
    error_format(&err, ERROR_REJECTED,
                 "nothing was landed, because %.300s is guarded (%s)%s. Read it with holdfast drafts diff, then name "
                 "it with --with, or leave it out with --only",
                 json_text(first, "path"), json_text(first, "guarded"), others);
    return drafts_fail(&err);
}
