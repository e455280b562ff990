#include "sandbox/tree/harvest/linux/vetting.h"

#include "core/os/descriptor.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/harvest/linux/upper.h"
#include "sandbox/tree/masks/listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

struct vetting {
    struct changes *forbidden;
    const struct path_rules *rules;
    int unit;
    struct buf name;
    size_t entries;
    bool found;
    struct error *err;
};

static bool vetting_check_folder(struct vetting *vetting, int folder, int depth);

static bool vetting_check_entry(struct vetting *vetting, int parent, const struct dirent *entry, int depth)
{
    const char *name = buf_string(&vetting->name);
    struct stat status = {0};
    if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
        fstatat(parent, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return error_errno(vetting->err, "cannot examine %s", name);
    if (depth > HARVEST_MAX_DEPTH || vetting->name.len > HARVEST_MAX_NAME)
        return error_set(vetting->err, ERROR_LIMIT, "a path is over %d folders deep or %d bytes long: %.200s",
                         HARVEST_MAX_DEPTH, HARVEST_MAX_NAME, name);
    if (++vetting->entries > HARVEST_MAX_ENTRIES)
        return error_set(vetting->err, ERROR_LIMIT, "the command changed over %d files; do it in smaller steps",
                         HARVEST_MAX_ENTRIES);
    bool folder = S_ISDIR(status.st_mode);
    vetting->found = !path_may_create(vetting->rules, name, folder);
    if (vetting->found)
        *ARRAY_PUSH(vetting->forbidden->items, vetting->forbidden->count) =
            (struct change){.place = {0, string_copy(name), string_copy(name), folder},
                            .after.kind = folder ? NODE_FOLDER : NODE_FILE,
                            .unit = vetting->unit};
    if (vetting->found || !folder)
        return true;
    AUTO_FD int inner = upper_open_folder(parent, entry->d_name, &status, 0500);
    return inner >= 0 ? vetting_check_folder(vetting, inner, depth + 1)
                      : error_errno(vetting->err, "cannot open %s", name);
}

static bool vetting_check_folder(struct vetting *vetting, int folder, int depth)
{
    AUTO_FD int own = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    DIR *stream = own < 0 ? NULL : fdopendir(own);
    if (!stream)
        return error_errno(vetting->err, "cannot list %s", buf_string(&vetting->name));
    fd_take(&own);
    bool sound = true;
    for (const struct dirent *entry; sound && !vetting->found && (entry = readdir(stream));) {
        if (string_equal(entry->d_name, ".") || string_equal(entry->d_name, ".."))
            continue;
        size_t length = listing_descend(&vetting->name, entry->d_name);
        sound = vetting_check_entry(vetting, folder, entry, depth);
        buf_truncate(&vetting->name, length);
    }
    closedir(stream);
    return sound;
}

bool vetting_check(struct changes *forbidden, int folder, const struct change *change, const struct path_rules *rules,
                   struct error *err)
{
    struct vetting vetting = {.forbidden = forbidden, .rules = rules, .unit = change->unit, .err = err};
    buf_append_string(&vetting.name, change->place.name);
    bool sound = vetting_check_folder(&vetting, folder, (int)view_count_byte(buf_view(&vetting.name), '/') + 1);
    buf_free(&vetting.name);
    return sound;
}
