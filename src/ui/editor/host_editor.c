#include "ui/editor/host_editor.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* At spaces outside quotes. No shell reads the setting, so nothing in it is expanded. */
static bool host_editor_split(struct strings *words, const char *setting)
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

/* Whether following `rest` from `reached` ever enters a folder that a sandbox can write, or goes round in circles. */
static bool host_editor_enters(struct buf *reached, struct view rest, const struct strings *writable, int *links)
{
    for (struct view name; view_split(&rest, '/', &name);) {
        if (view_is(name, "..") && reached->len)
            buf_truncate(reached, (size_t)(strrchr(buf_string(reached), '/') - buf_string(reached)));
        if (!name.len || view_is(name, ".") || view_is(name, ".."))
            continue;
        size_t parent = reached->len;
        buf_format(reached, "/%.*s", VIEW_ARGS(name));
        for (size_t i = 0; i < writable->count; i++)
            if (path_within(buf_string(reached), writable->items[i]))
                return true;
        char text[PATH_MAX];
        ssize_t length = readlink(buf_string(reached), text, sizeof text);
        if (length <= 0)
            continue;
        buf_truncate(reached, text[0] == '/' ? 0 : parent);
        if (++*links > MAX_LINKS || host_editor_enters(reached, (struct view){text, (size_t)length}, writable, links))
            return true;
    }
    return false;
}

static bool host_editor_is_writable(const char *path, const struct strings *writable)
{
    AUTO_BUF struct buf reached = {0};
    int links = 0;
    return host_editor_enters(&reached, view_of(path), writable, &links);
}

static bool host_editor_can_run(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static void host_editor_list_safe_folders(struct strings *folders, const struct strings *writable)
{
    const char *path = getenv("PATH");
    struct view rest = view_of(path && path[0] ? path : "/usr/local/bin:/usr/bin:/bin");
    for (struct view entry; view_split(&rest, ':', &entry);) {
        AUTO_FREE char *folder = view_copy(entry);
        if (folder[0] == '/' && !host_editor_is_writable(folder, writable))
            strings_add(folders, folder);
    }
}

static char *host_editor_search(const char *name, const struct strings *folders, const struct strings *writable)
{
    if (strchr(name, '/'))
        return name[0] == '/' && host_editor_can_run(name) ? string_copy(name) : NULL;
    for (size_t i = 0; i < folders->count; i++) {
        AUTO_FREE char *path = string_format("%s/%s", folders->items[i], name);
        if (host_editor_can_run(path) && !host_editor_is_writable(path, writable))
            return string_copy(path);
    }
    return NULL;
}

bool host_editor_find(struct strings *words, struct strings *search_path, const struct strings *writable,
                      struct error *err)
{
    const char *variable = view_of(getenv("VISUAL")).len ? "VISUAL" : "EDITOR";
    const char *setting = getenv(variable);
    if (!host_editor_split(words, setting && *setting ? setting : "vi"))
        return error_set(err, ERROR_USAGE, "$%s is blank, or has a quote that is not closed", variable);
    host_editor_list_safe_folders(search_path, writable);
    AUTO_FREE char *program = host_editor_search(words->items[0], search_path, writable);
    if (!program)
        return error_set(err, ERROR_USAGE,
                         "%s was not found outside the workspace; set $%s to an editor's name or absolute path",
                         words->items[0], variable);
    string_replace(&words->items[0], program);
    for (size_t i = 0; i < words->count; i++)
        if (words->items[i][0] == '/' && host_editor_is_writable(words->items[i], writable))
            return error_set(err, ERROR_USAGE, "$%s names %s, which sandboxed commands can change", variable,
                             words->items[i]);
    return true;
}
