#include "sandbox/helper/linux/root.h"

#include "core/os/file.h"
#include "sandbox/helper/linux/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What bwrap's --dev gives. */
static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"};
static const struct {
    const char *path;
    const char *text;
} device_links[] = {{"/dev/stdin", "/proc/self/fd/0"},
                    {"/dev/stdout", "/proc/self/fd/1"},
                    {"/dev/stderr", "/proc/self/fd/2"},
                    {"/dev/fd", "/proc/self/fd"},
                    {"/dev/ptmx", "pts/ptmx"}};

/* A link on the way is followed as it will be inside, so it cannot lead to the host. */
enum links { LINKS_FOLLOWED = RESOLVE_NO_MAGICLINKS, LINKS_REFUSED = RESOLVE_NO_SYMLINKS };

static int open_inside(int root, const char *path, enum links links)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | links};
    int fd = -1;
    /* The kernel asks for another try if a mount or a rename anywhere raced with a "..". */
    do
        fd = (int)syscall(SYS_openat2, root, *path ? path : "/", &how, sizeof how);
    while (fd < 0 && errno == EAGAIN);
    return fd;
}

static int root_place(int root, const char *path, mode_t type, enum links links);

/* NOLINTNEXTLINE(misc-no-recursion): once for each part of a path */
static int place_parent(int root, const char *path, enum links links)
{
    AUTO_FREE char *parent = string_format("%.*s", (int)(strrchr(path, '/') - path), path);
    return root_place(root, parent, S_IFDIR, links);
}

/* Opens what stands at `path`, after making an empty file or folder if nothing does. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static int root_place(int root, const char *path, mode_t type, enum links links)
{
    int found = open_inside(root, path, links);
    if (found >= 0 || errno != ENOENT || !*path)
        return found;
    AUTO_FD int parent = place_parent(root, path, links);
    const char *name = strrchr(path, '/') + 1;
    if (parent < 0 || (S_ISDIR(type) ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0444, 0)) != 0)
        return -1;
    return open_inside(root, path, links);
}

static bool add_link(int root, const char *path, const char *text)
{
    AUTO_FD int parent = place_parent(root, path, LINKS_FOLLOWED);
    return parent >= 0 && symlinkat(text, parent, strrchr(path, '/') + 1) == 0;
}

static bool add_new(int root, const char *path, const char *type, unsigned long flags, const char *options)
{
    AUTO_FD int target = root_place(root, path, S_IFDIR, LINKS_FOLLOWED);
    AUTO_FREE char *name = string_format("/proc/self/fd/%d", target);
    return target >= 0 && syscall(SYS_mount, type, name, type, MS_NOSUID | flags, options) == 0;
}

static bool add_temporary(int root, const char *path)
{
    return add_new(root, path, "tmpfs", MS_NODEV, "mode=0755");
}

static bool add_bound(int root, const char *path, const char *source, enum mount_rights rights)
{
    bool real = string_equal(path, source) && rights != MOUNT_DEVICE;
    AUTO_FD int host = real ? mounts_open_exactly(source, O_PATH) : open(source, O_PATH | O_CLOEXEC);
    struct stat status;
    if (host < 0 || fstat(host, &status) != 0)
        return false;
    AUTO_FD int target = root_place(root, path, status.st_mode, real ? LINKS_REFUSED : LINKS_FOLLOWED);
    return target >= 0 && mounts_bind(host, target, rights);
}

static bool add_devices(int root)
{
    bool added = add_temporary(root, "/dev");
    for (size_t i = 0; added && i < COUNT_OF(devices); i++)
        added = add_bound(root, devices[i], devices[i], MOUNT_DEVICE);
    for (size_t i = 0; added && i < COUNT_OF(device_links); i++)
        added = add_link(root, device_links[i].path, device_links[i].text);
    return added && add_new(root, "/dev/pts", "devpts", MS_NOEXEC, "newinstance,ptmxmode=0666,mode=620");
}

static bool is_gone(const char *source)
{
    return errno == ENOENT && access(source, F_OK) != 0;
}

static bool add_step(int root, const struct plan *plan, const struct step *step)
{
    switch (step->kind) {
    case STEP_TEMPORARY:
        return add_temporary(root, step->path);
    case STEP_LINK:
        return add_link(root, step->path, step->value);
    case STEP_READ:
        return add_bound(root, step->path, step->value, MOUNT_READ) || is_gone(step->value);
    case STEP_WRITE:
    case STEP_OVERLAY:
        return add_bound(root, step->path, step->value, MOUNT_WRITE);
    case STEP_COVER_FILE:
        return add_bound(root, step->path, plan->mask_file, MOUNT_READ);
    case STEP_COVER_FOLDER:
        return add_bound(root, step->path, plan->mask_folder, MOUNT_READ);
    /* Masks came along with what they lie on, and files are written from inside. */
    case STEP_MASK_FILE:
    case STEP_MASK_FOLDER:
    case STEP_SEAL:
    case STEP_SEAL_LINK:
    case STEP_APART:
    case STEP_PIN:
    case STEP_OVERLAY_UNSEEN:
    case STEP_LOWER:
    case STEP_MIRROR:
    case STEP_SHARE:
    case STEP_FILE:
        return true;
    case STEP_KINDS:
        break;
    }
    errno = EINVAL;
    return false;
}

static bool root_fill(int root, const struct plan *plan, struct error *err)
{
    AUTO_FD int proc = root_place(root, "/proc", S_IFDIR, LINKS_REFUSED);
    if (proc < 0 || !add_devices(root))
        return error_errno(err, "cannot make the sandbox's /dev");
    /* Covers come last, since a later step would hide them. */
    for (int covers = 0; covers <= 1; covers++)
        for (const struct step *step = plan->steps; step != END_OF(plan->steps, plan->step_count); step++)
            if (step_is_cover(step->kind) == covers && !add_step(root, plan, step))
                return error_errno(err, "cannot mount %s", step->path);
    return true;
}

bool root_assemble(char **folder, const struct plan *plan, struct error *err)
{
    /* Beside the masks, in the run's private folder. */
    *folder = string_format("%.*s/root", (int)(strrchr(plan->mask_folder, '/') - plan->mask_folder), plan->mask_folder);
    /* While it is unbindable, a step that shows the folder around it does not copy the root into itself. */
    if ((mkdir(*folder, 0700) != 0 && errno != EEXIST) ||
        syscall(SYS_mount, "tmpfs", *folder, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0755") != 0 ||
        syscall(SYS_mount, NULL, *folder, NULL, MS_UNBINDABLE, NULL) != 0)
        return error_errno(err, "cannot mount a root folder on %s", *folder);
    AUTO_FD int root = open(*folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return error_errno(err, "cannot open %s", *folder);
    mode_t mask = umask(0);
    bool filled = root_fill(root, plan, err);
    umask(mask);
    struct mount_attr finished = {.attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE};
    return filled && (syscall(SYS_mount_setattr, root, "", AT_EMPTY_PATH, &finished, sizeof finished) == 0 ||
                      error_errno(err, "cannot make the sandbox's root read-only"));
}
