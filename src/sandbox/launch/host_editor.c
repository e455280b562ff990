#include "sandbox/launch/host_editor.h"

#include "sandbox/launch/programs.h"
#include "sandbox/plan/route.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* At spaces outside quotes. No shell reads the setting, so nothing in it is expanded. */
static bool split(struct strings *words, const char *setting)
{
    AUTO_BUF struct buf word = {0};
    char quote = 0;
    for (const char *at = setting; *at; at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = (char)(quote ? 0 : *at);
        else if (*at == '\\' && at[1] && !quote)
            buf_append_byte(&word, *++at);
        else if (*at != ' ' || quote)
            buf_append_byte(&word, *at);
        else if (word.len)
            strings_take(words, buf_take(&word));
    }
    if (word.len)
        strings_take(words, buf_take(&word));
    return !quote && words->count;
}

/* What does not exist yet is judged by the nearest folder that does. */
static bool is_writable(const char *path, const struct sandbox_setup *setup)
{
    AUTO_FREE char *scratch = realpath(setup->scratch, NULL);
    AUTO_FREE char *part = string_copy(path);
    for (char *slash; (slash = strrchr(part, '/')); *slash = '\0') {
        AUTO_ROUTE struct route route = {0};
        if (route_find(&route, part))
            return route_is_writable(&route, setup) || (scratch && path_within(route.real, scratch));
    }
    return false;
}

static char *search(const char *name, const struct strings *folders, const struct sandbox_setup *setup)
{
    if (strchr(name, '/'))
        return name[0] == '/' && programs_can_run(name) ? string_copy(name) : NULL;
    for (size_t i = 0; i < folders->count; i++) {
        AUTO_FREE char *path = route_join(folders->items[i], name);
        if (programs_can_run(path) && !is_writable(path, setup))
            return string_copy(path);
    }
    return NULL;
}

bool host_editor_find(struct strings *words, struct strings *search_path, const struct sandbox_setup *setup,
                      struct error *err)
{
    const char *variable = view_of(getenv("VISUAL")).len ? "VISUAL" : "EDITOR";
    const char *setting = getenv(variable);
    if (!split(words, setting && *setting ? setting : "vi"))
        return error_set(err, ERROR_USAGE, "$%s is blank, or has a quote that is not closed", variable);
    AUTO_STRINGS struct strings folders = {0};
    route_search_path(&folders);
    for (size_t i = 0; i < folders.count; i++)
        if (!is_writable(folders.items[i], setup))
            strings_add(search_path, folders.items[i]);
    AUTO_FREE char *program = search(words->items[0], search_path, setup);
    if (!program)
        return error_set(err, ERROR_USAGE,
                         "%s was not found outside the workspace; set $%s to an editor's name or absolute path",
                         words->items[0], variable);
    string_replace(&words->items[0], program);
    for (size_t i = 0; i < words->count; i++)
        if (words->items[i][0] == '/' && is_writable(words->items[i], setup))
            return error_set(err, ERROR_USAGE, "$%s names %s, which sandboxed commands can change", variable,
                             words->items[i]);
    return true;
}
