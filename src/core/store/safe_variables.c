#include "core/store/safe_variables.h"

#include "core/os/file.h"
#include "core/proto/fields.h"
#include "core/store/proxy_variables.h"

#include <stdlib.h>
#include <string.h>

#define MAX_BUNDLE MIB(16)
enum { MAX_FOLDER_ENTRIES = 4096 };

static const struct code_variable {
    const char *name;
    const char *separators;
    bool bare_names; /* an entry without a slash is looked for where libraries are, and not in the current folder */
} code_variables[] = {
    {"LD_PRELOAD", ": ", true},  {"LD_LIBRARY_PATH", ":;", false}, {"DYLD_LIBRARY_PATH", ":", false},
    {"OPENSSL_CONF", "", false}, {"OPENSSL_MODULES", "", false},
};

/* A folder that holds the workspace counts too, since the loader looks into some of a folder's subfolders. */
static bool safe_variables_is_in_reach(const char *real, const struct strings *reach)
{
    for (size_t i = 0; i < reach->count; i++)
        if (path_within(real, reach->items[i]) || path_within(reach->items[i], real))
            return true;
    return false;
}

/* What takes the place of one entry, or NULL to drop it. The loader itself fills in a name such as $LIB, so such an
 * entry is judged by the folder before that. */
static char *safe_variables_entry(const char *entry, const struct code_variable *variable, const struct strings *reach)
{
    if (variable->bare_names && !strpbrk(entry, "/$"))
        return string_copy(entry);
    const char *token = strstr(entry, "/$");
    const char *rest = token ? token : "";
    AUTO_FREE char *known = view_copy((struct view){entry, strlen(entry) - strlen(rest)});
    AUTO_FREE char *real = known[0] == '/' ? realpath(known, NULL) : NULL;
    if (!real || safe_variables_is_in_reach(real, reach) || strpbrk(real, variable->separators) || strstr(rest, ".."))
        return NULL;
    return string_format("%s%s", real, rest);
}

/* `old` may be NULL. */
static void safe_variables_change(struct buf *changes, const char *name, const char *old, struct view value)
{
    if (view_is(value, old ? old : ""))
        return;
    field_add(changes, view_of(name));
    field_add(changes, value);
}

static void safe_variables_code(struct buf *changes, const struct code_variable *variable, const char *old,
                                const struct strings *reach)
{
    AUTO_STRINGS struct strings kept = {0};
    for (const char *rest = old; *rest; rest += strspn(rest, variable->separators)) {
        AUTO_FREE char *entry = view_copy((struct view){rest, strcspn(rest, variable->separators)});
        char *safe = *entry ? safe_variables_entry(entry, variable, reach) : NULL;
        if (safe)
            strings_take(&kept, safe);
        rest += strlen(entry);
    }
    AUTO_BUF struct buf value = {0};
    strings_join(&value, &kept, ":");
    safe_variables_change(changes, variable->name, old, buf_view(&value));
}

/* Whether a command could change what `path` leads to, at its end or at any folder or link on the way. */
static bool safe_variables_could_be_changed(const char *path, const struct strings *reach)
{
    if (path[0] != '/')
        return true;
    AUTO_FREE char *part = string_copy(path);
    for (char *slash; (slash = strrchr(part, '/')); *slash = '\0') {
        AUTO_FREE char *real = realpath(part, NULL);
        for (size_t i = 0; real && i < reach->count; i++)
            if (path_within(real, reach->items[i]))
                return true;
    }
    return false;
}

/* What cannot be read gets no copy, so the worker fails on it as it would have on the original. */
static bool safe_variables_copy_file(const char *from, const char *to, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    return !file_read(&bytes, from, MAX_BUNDLE, NULL) || file_replace(to, buf_view(&bytes), 0400, err);
}

/* The TLS library opens only names such as 5ed36f99.0. */
static bool safe_variables_copy_folder(const char *from, const char *to, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    if (!folder_create(to, err))
        return false;
    if (!folder_list(&names, from, NULL))
        return true;
    for (size_t i = 0; i < names.count && i < MAX_FOLDER_ENTRIES; i++) {
        AUTO_FREE char *original = string_format("%s/%s", from, names.items[i]);
        AUTO_FREE char *copy = string_format("%s/%s", to, names.items[i]);
        bool hashed = strspn(names.items[i], "0123456789abcdef") == 8 && names.items[i][8] == '.';
        if (hashed && !safe_variables_copy_file(original, copy, err))
            return false;
    }
    return true;
}

static bool safe_variables_bundle(struct buf *changes, const struct strings *reach, const char *scratch,
                                  struct error *err)
{
    const char *file = authorities_from_environment().file;
    AUTO_FREE char *copy = NULL;
    if (file && safe_variables_could_be_changed(file, reach))
        copy = string_format("%s/authorities.pem", scratch);
    safe_variables_change(changes, AUTHORITIES_FILE_COPY, getenv(AUTHORITIES_FILE_COPY), view_of(copy));
    return !copy || safe_variables_copy_file(file, copy, err);
}

static bool safe_variables_folders(struct buf *changes, const struct strings *reach, const char *scratch,
                                   struct error *err)
{
    AUTO_STRINGS struct strings folders = {0};
    bool copied = false;
    struct view rest = view_of(authorities_from_environment().folder);
    for (struct view entry; view_split(&rest, ':', &entry);) {
        AUTO_FREE char *folder = view_copy(entry);
        AUTO_FREE char *copy = string_format("%s/authorities-%zu", scratch, folders.count);
        bool exposed = *folder && safe_variables_could_be_changed(folder, reach);
        if (exposed && !safe_variables_copy_folder(folder, copy, err))
            return false;
        strings_add(&folders, exposed ? copy : folder);
        copied = copied || exposed;
    }
    AUTO_BUF struct buf value = {0};
    if (copied)
        strings_join(&value, &folders, ":");
    safe_variables_change(changes, AUTHORITIES_FOLDER_COPY, getenv(AUTHORITIES_FOLDER_COPY), buf_view(&value));
    return true;
}

bool safe_variables_choose(struct buf *changes, struct view given, const struct strings *reach, const char *scratch,
                           struct error *err)
{
    for (struct view field; field_next(&given, &field);) {
        struct view name;
        if (!view_split(&field, '=', &name))
            continue;
        AUTO_FREE char *value = view_copy(field);
        for (size_t i = 0; i < COUNT_OF(code_variables); i++)
            if (view_is(name, code_variables[i].name))
                safe_variables_code(changes, &code_variables[i], value, reach);
    }
    return safe_variables_bundle(changes, reach, scratch, err) && safe_variables_folders(changes, reach, scratch, err);
}
