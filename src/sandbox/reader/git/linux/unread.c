#include "sandbox/reader/git/linux/unread.h"

#include "sandbox/reader/git/linux/confinement.h"

#include <stdlib.h>
#include <sys/stat.h>

void unread_free(struct unread *unread)
{
    map_free(&unread->untouched, free);
}

/* `details` is what `git ls-files --debug` prints of a file. In a form that is not known, no file is untouched. */
static bool unread_times_match(const char *path, struct view details)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    AUTO_FREE char *times = string_format("  ctime: %u:%u\n  mtime: %u:%u\n", (unsigned)status.st_ctim.tv_sec,
                                          (unsigned)status.st_ctim.tv_nsec, (unsigned)status.st_mtim.tv_sec,
                                          (unsigned)status.st_mtim.tv_nsec);
    AUTO_FREE char *size = string_format("\n  size: %u\t", (unsigned)status.st_size);
    return view_starts(details, times) && view_find(details, view_of(size)) != NOT_FOUND;
}

static void unread_list(struct unread *unread, const struct checkout *checkout)
{
    unread->listed = true;
    AUTO_BUF struct buf listing = {0};
    if (!runner_ask(&listing, &checkout->runner, "ls-files -z --stage --modified --debug", ""))
        return;
    struct view rest = buf_view(&listing);
    for (struct view name, word, id; view_split(&rest, '\0', &name) && view_split(&name, ' ', &word) &&
                                     view_split(&name, ' ', &id) && view_split(&name, '\t', &word);) {
        struct view details = rest;
        while (view_starts(rest, "  "))
            (void)view_split(&rest, '\n', &word);
        details.len -= rest.len;
        AUTO_FREE char *path = string_format("%s/%.*s", checkout->runner.work_tree, VIEW_ARGS(name));
        if (!map_has(&unread->untouched, name) && unread_times_match(path, details))
            *map_slot(&unread->untouched, name) = view_copy(id);
    }
}

const char *unread_find_untouched(struct unread *unread, struct finding *finding, const struct checkout *checkout,
                                  struct view name)
{
    AUTO_FREE char *path = string_format("%s/%.*s", checkout->runner.work_tree, VIEW_ARGS(name));
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || !confinement_refuses(path))
        return NULL;
    if (!unread->listed)
        unread_list(unread, checkout);
    const char *id = map_get(&unread->untouched, name);
    if (!id)
        finding_note(finding, GIT_NOTE_UNREAD, name);
    return id;
}
