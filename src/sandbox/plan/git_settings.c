#include "sandbox/plan/git_settings.h"

#include "core/base/encoding.h"
#include "core/os/file.h"
#include "sandbox/plan/route.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INCLUDE_DEPTH = 4 };

/* Who commits, and what decides the bytes and names that git writes. None can hold a secret or name a program. */
static const struct {
    const char *section;
    const char *key;
} passed[] = {{"user", "name"}, {"user", "email"}, {"core", "autocrlf"}, {"core", "eol"}, {"init", "defaultBranch"}};

struct reader {
    struct git_settings *settings;
    const struct sandbox_setup *setup;
    const char *home;
    char *ignore_file;
};

void git_settings_free(struct git_settings *settings)
{
    buf_free(&settings->user);
    buf_free(&settings->ignored);
}

static struct view read_text(struct buf *bytes, const struct reader *reader, const char *path)
{
    AUTO_ROUTE struct route route = {0};
    if (!route_find(&route, path) || route_is_writable(&route, reader->setup) ||
        !file_read(bytes, route.real, MIB(1), NULL))
        return VIEW("");
    struct view text = view_of(buf_string(bytes));
    return encoding_unmarked(text);
}

static struct view unquoted(struct view text)
{
    text = view_trim(text);
    return text.len > 1 && view_starts(text, "\"") && view_ends(text, "\"") ? view_slice(text, 1, text.len - 1) : text;
}

static char *expand(const struct reader *reader, const char *file, struct view path)
{
    if (view_starts(path, "~/"))
        return string_format("%s%.*s", reader->home, VIEW_ARGS(view_from(path, 1)));
    int folder_length = view_starts(path, "/") ? 0 : (int)(strrchr(file, '/') - file + 1);
    return string_format("%.*s%.*s", folder_length, file, VIEW_ARGS(path));
}

/* Of the conditions only "gitdir:" is understood: it is the one that people choose an address with. */
static bool section_includes(const struct reader *reader, const char *file, struct view section)
{
    size_t space = view_find_byte(section, ' ');
    if (space == NOT_FOUND)
        return view_is_caseless(section, "include");
    struct view condition = unquoted(view_from(section, space));
    if (!view_is_caseless(view_slice(section, 0, space), "includeIf") || !view_starts(condition, "gitdir:"))
        return false;
    struct view folder = view_from(condition, strlen("gitdir:"));
    bool anchored = view_starts(folder, "/") || view_starts(folder, "~/");
    AUTO_FREE char *start = anchored ? expand(reader, file, folder) : string_format("*/%.*s", VIEW_ARGS(folder));
    AUTO_FREE char *pattern = string_format("%s%s", start, view_ends(folder, "/") ? "*" : "");
    AUTO_FREE char *git_directory = route_join(reader->setup->layout->roots[0].path, ".git");
    return fnmatch(pattern, git_directory, 0) == 0;
}

static bool is_passed(struct view section, struct view key)
{
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        if (view_is_caseless(section, passed[i].section) && view_is_caseless(key, passed[i].key))
            return true;
    return false;
}

static void read_config(struct reader *reader, const char *file, int depth)
{
    AUTO_BUF struct buf bytes = {0};
    struct view rest = read_text(&bytes, reader, file);
    struct view section = {0};
    for (struct view line; view_split(&rest, '\n', &line);) {
        line = view_trim(line);
        size_t end = view_find_byte(line, ']');
        if (view_starts(line, "[") && end != NOT_FOUND) {
            section = view_slice(line, 1, end);
            line = view_from(line, end + 1);
        }
        size_t equals = view_find_byte(line, '=');
        if (equals == NOT_FOUND || view_ends(line, "\\"))
            continue;
        struct view key = view_trim(view_slice(line, 0, equals));
        struct view value = unquoted(view_from(line, equals + 1));
        if (is_passed(section, key)) {
            buf_format(&reader->settings->user, "[%.*s]\n\t%.*s\n", VIEW_ARGS(section), VIEW_ARGS(line));
        } else if (view_is_caseless(section, "core") && view_is_caseless(key, "excludesFile")) {
            free(reader->ignore_file);
            reader->ignore_file = expand(reader, file, value);
        } else if (view_is_caseless(key, "path") && depth < MAX_INCLUDE_DEPTH &&
                   section_includes(reader, file, section)) {
            AUTO_FREE char *included = expand(reader, file, value);
            read_config(reader, included, depth + 1);
        }
    }
}

void git_settings_read(struct git_settings *settings, const struct sandbox_setup *setup)
{
    const char *home = getenv("HOME");
    const char *config = getenv("XDG_CONFIG_HOME");
    if (!home)
        return;
    AUTO_FREE char *folder = config && config[0] == '/' ? route_join(config, "git") : route_join(home, ".config/git");
    AUTO_FREE char *first = route_join(folder, "config");
    AUTO_FREE char *second = route_join(home, ".gitconfig");
    struct reader reader = {settings, setup, home, route_join(folder, "ignore")};
    read_config(&reader, first, 0);
    read_config(&reader, second, 0);
    AUTO_BUF struct buf bytes = {0};
    buf_append(&settings->ignored, read_text(&bytes, &reader, reader.ignore_file));
    free(reader.ignore_file);
}

static void ignore_exactly(struct buf *out, const char *name)
{
    buf_append_byte(out, '\n');
    for (; *name; name++) {
        if (strchr("\\*?[ ", *name))
            buf_append_byte(out, '\\');
        /* A pattern cannot hold a line end. */
        buf_append_byte(out, (char)(*name == '\n' || *name == '\r' ? '?' : *name));
    }
}

void git_settings_plan(struct plan *plan, const struct git_settings *settings, const char *home, const char *work_tree)
{
    AUTO_BUF struct buf ignored = {0};
    buf_append(&ignored, buf_view(&settings->ignored));
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct step *step = &plan->steps[i];
        bool masks = step->kind == STEP_MASK_FILE || step->kind == STEP_MASK_FOLDER || step->kind == STEP_COVER_FOLDER;
        if (masks && path_within(step->path, work_tree))
            ignore_exactly(&ignored, step->path + strlen(work_tree));
    }
    AUTO_FREE char *ignore_file = route_join(home, ".gitignore");
    AUTO_FREE char *config_file = route_join(home, ".gitconfig");
    /* Housekeeping would be killed with the command, or make a small commit a large change. */
    AUTO_FREE char *config =
        string_format("[core]\n\texcludesFile = ~/.gitignore\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n%s",
                      buf_string(&settings->user));
    plan_add(plan, STEP_FILE, ignore_file, buf_string(&ignored));
    plan_add(plan, STEP_FILE, config_file, config);
}
