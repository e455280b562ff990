/* Carries over the repository's config, key by key. Only settings that can neither run a program nor send the person's
 * work somewhere new land. */
#include "core/os/file.h"
#include "sandbox/reader/git/carry/linux/job.h"
#include "sandbox/reader/git/linux/commits.h"
#include "sandbox/tree/workspace/roots.h"

#include <fnmatch.h>
#include <string.h>

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum settings_form { FORM_WORD, FORM_REF, FORM_REMOTE, FORM_URL };

static const struct {
    const char *key;
    enum settings_form form;
    bool only_fresh;
} harmless[] = {
    {"branch.*.remote", FORM_REMOTE, false}, {"branch.*.merge", FORM_REF, false},
    {"branch.*.rebase", FORM_WORD, false},   {"submodule.*.active", FORM_WORD, false},
    {"submodule.*.url", FORM_URL, false},    {"lfs.repositoryformatversion", FORM_WORD, false},
    {"remote.*.url", FORM_URL, true},        {"remote.*.fetch", FORM_REF, true},
    {"core.filemode", FORM_WORD, true},      {"core.logallrefupdates", FORM_WORD, true},
};

/* These say how the directory is laid out, which is the real side's to say. */
static const char *const structural[] = {"extensions.*", "core.repositoryformatversion", "core.bare", "core.worktree"};

/* Each key's values, with a unit separator after each. */
static bool settings_read(struct map *texts, const struct side *side)
{
    AUTO_FREE char *path = path_join(side->common, CARRY_SETTINGS);
    AUTO_BUF struct buf listing = {0};
    if (!plumbing_run(&listing, &side->git, VIEW(""), "config --file {} --no-includes --list -z", path))
        return false;
    struct view rest = buf_view(&listing);
    for (struct view value, key; view_split(&rest, '\0', &value);) {
        bool bare = view_find_byte(value, '\n') == NOT_FOUND;
        if (!view_split(&value, '\n', &key))
            continue;
        const char *earlier = map_get(texts, key);
        AUTO_FREE char *values =
            string_format("%s%.*s%s\x1f", earlier ? earlier : "", VIEW_ARGS(value), bare ? "true" : "");
        texts_set(texts, key, view_of(values));
    }
    return true;
}

/* No transport helper, and nothing that ssh could take for an option. */
static bool settings_is_plain_url(const char *url)
{
    return *url && strchr(WORD "/.", *url) && !url[strspn(url, WORD "/.:@_~+%- ")] && !strstr(url, "::") &&
           !strstr(url, "/-") && !strstr(url, "@-");
}

static bool settings_has_form(const char *value, enum settings_form form, const struct map *remotes)
{
    AUTO_FREE char *url = string_format("remote.%s.url", value);
    switch (form) {
    case FORM_WORD:
        return !value[strspn(value, WORD)];
    case FORM_REF:
        return string_starts(value + (*value == '+'), "refs/") && !strpbrk(value, " \t\n") &&
               (!strchr(value, ':') || strstr(value, ":refs/remotes/") == strrchr(value, ':'));
    case FORM_REMOTE:
        return string_equal(value, ".") || *texts_get(remotes, url);
    case FORM_URL:
        return settings_is_plain_url(value);
    }
    return false;
}

static bool settings_may_land(const struct carry *carry, const char *key, const struct map *draft,
                              const struct map *real)
{
    size_t row = 0;
    while (row < COUNT_OF(harmless) && fnmatch(harmless[row].key, key, 0) != 0)
        row++;
    struct view values = view_of(texts_get(draft, key));
    /* A branch that is deleted takes all its settings along. */
    if (!values.len && string_starts(key, "branch."))
        return true;
    if (row == COUNT_OF(harmless) || (harmless[row].only_fresh && !carry->fresh) ||
        (harmless[row].form == FORM_URL && values.len && *texts_get(real, key)))
        return false;
    for (struct view value; view_split(&values, '\x1f', &value);) {
        AUTO_FREE char *text = view_copy(value);
        if (!settings_has_form(text, harmless[row].form, carry->fresh ? draft : real))
            return false;
    }
    return true;
}

static bool settings_write(struct carry *carry, const char *key, bool present, struct view values)
{
    const struct plumbing *git = &carry->result.git;
    AUTO_FREE char *path = path_join(carry->result.common, CARRY_SETTINGS);
    if (present && !plumbing_run(NULL, git, VIEW(""), "config --file {} --unset-all -- {}", path, key))
        return false;
    buf_append_string(&carry->settings, "setting ");
    line_append(&carry->settings, view_of(key));
    buf_append_string(&carry->settings, values.len ? " =" : " (removed)");
    for (struct view value; view_split(&values, '\x1f', &value);) {
        AUTO_FREE char *text = view_copy(value);
        buf_append_byte(&carry->settings, ' ');
        line_append(&carry->settings, value);
        if (!plumbing_run(NULL, git, VIEW(""), "config --file {} --add -- {} {}", path, key, text))
            return false;
    }
    buf_append_byte(&carry->settings, '\n');
    return true;
}

static bool settings_is_structural(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(structural); i++)
        if (fnmatch(structural[i], key, 0) == 0)
            return true;
    return false;
}

static bool settings_are_untouched(const struct carry *carry)
{
    AUTO_FREE char *base_path = path_join(carry->base.common, CARRY_SETTINGS);
    AUTO_FREE char *draft_path = path_join(carry->draft.common, CARRY_SETTINGS);
    AUTO_BUF struct buf base = {0};
    AUTO_BUF struct buf draft = {0};
    return file_read(&base, base_path, MIB(16), NULL) && file_read(&draft, draft_path, MIB(16), NULL) &&
           view_equal(buf_view(&base), buf_view(&draft));
}

bool carry_settings(struct carry *carry)
{
    AUTO_TEXTS struct map base = {0};
    AUTO_TEXTS struct map draft = {0};
    AUTO_TEXTS struct map real = {0};
    AUTO_STRINGS struct strings keys = {0};
    if (settings_are_untouched(carry))
        return true;
    if (!settings_read(&base, &carry->base) || !settings_read(&draft, &carry->draft) ||
        !settings_read(&real, &carry->real))
        return false;
    texts_compare(&keys, &base, &draft);
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        if (settings_is_structural(key) || !string_equal(texts_get(&real, key), texts_get(&base, key)))
            continue;
        if (carry->landing && !settings_may_land(carry, key, &draft, &real))
            carry_say(carry, CARRY_STAYS, CARRY_SETTING "%.200s", key);
        else if (!settings_write(carry, key, *texts_get(&real, key), view_of(texts_get(&draft, key))))
            return false;
    }
    return true;
}
