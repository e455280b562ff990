#include "sandbox/tree/draft/label.h"

#include "core/os/file.h"
#include "sandbox/tree/state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "holdfast-draft-label 1\n"

char *label_identify(const struct tree *tree)
{
    int root = tree->layout->roots[0].fd;
    struct stat status;
    int64_t born_ns = fstat(root, &status) == 0 ? label_birth_ns(root) : 0;
    return born_ns ? string_format("%" PRIu64 " %" PRId64, (uint64_t)status.st_ino, born_ns) : string_copy("");
}

static int label_open(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "label");
    return open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

/* One that cannot be written stays empty, and the next process tries again. */
void label_rewrite(int label, const struct tree *tree)
{
    AUTO_FREE char *identity = label_identify(tree);
    AUTO_FREE char *text = string_format(HEADING "%s\n%s", identity, tree->layout->roots[0].path);
    if (ftruncate(label, 0) == 0 && !fd_write_all(label, view_of(text), "the draft's label", NULL))
        (void)!ftruncate(label, 0);
}

void label_hold(struct tree *tree)
{
    struct draft *draft = tree->draft;
    if (!draft || draft->labelled == draft->manifest.epoch)
        return;
    fd_close(&draft->label);
    if (!draft->manifest.layer)
        return;
    struct stat status;
    draft->label = label_open(draft->manifest.folder);
    /* Whoever has claimed it may be waiting for the manifest's lock, so this must not wait. The next use tries again.
     */
    if (draft->label < 0 || flock(draft->label, LOCK_SH | LOCK_NB) != 0)
        return;
    draft->labelled = draft->manifest.epoch;
    if (fstat(draft->label, &status) == 0 && !status.st_size)
        label_rewrite(draft->label, tree);
}

void label_renew(const struct tree *tree)
{
    if (tree->draft && tree->draft->label >= 0)
        (void)futimens(tree->draft->label, NULL);
}

int label_claim(const char *folder)
{
    AUTO_FD int label = label_open(folder);
    return label >= 0 && flock(label, LOCK_EX | LOCK_NB) == 0 ? fd_take(&label) : -1;
}

char *label_read(bool *ours, const struct tree *tree, const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "label");
    AUTO_BUF struct buf text = {0};
    *ours = false;
    if (!file_read(&text, path, KIB(64), NULL) || !view_starts(buf_view(&text), HEADING))
        return NULL;
    struct view rest = view_from(buf_view(&text), strlen(HEADING));
    struct view identity;
    AUTO_FREE char *own = label_identify(tree);
    if (!view_split(&rest, '\n', &identity) || !rest.len)
        return NULL;
    *ours = identity.len && view_is(identity, own);
    return view_copy(rest);
}
