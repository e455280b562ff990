#include "core/store/layers.h"

#include "core/os/file.h"
#include "core/store/policy/parse.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_POLICY_BYTES MIB(1)

static const char *const repository_policies[] = {"holdfast.policy.json", "dvalin.policy.json", ".dvalincodeignore"};

/* A dangling link, or a folder that cannot be searched, may hide a policy: neither counts as absent. */
static bool is_absent(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

bool layers_load_file(struct policy *policy, const char *name, const char *path, const char *base, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    struct error cause = {0};
    if (!file_read(&bytes, path, MAX_POLICY_BYTES, &cause))
        return error_set(err, ERROR_DENIED, "cannot load a policy: %s", cause.message);
    return policy_add_layer(policy, &(struct layer_source){name, path, base, buf_view(&bytes)}, err);
}

static bool load_if_present(struct policy *policy, const char *name, const char *path, const char *base,
                            struct error *err)
{
    return is_absent(path) || layers_load_file(policy, name, path, base, err);
}

/* Checks `path` and each folder above it. In a sticky folder, others cannot replace what root owns. */
static bool only_root_can_change(const char *path, struct error *err)
{
    for (size_t end = strlen(path); end; end--) {
        if (end > 1 && path[end] && path[end] != '/')
            continue;
        AUTO_FREE char *part = view_copy((struct view){path, end});
        struct stat status;
        if (lstat(part, &status) != 0)
            return error_errno(err, "cannot examine %s", part);
        bool exempt = S_ISLNK(status.st_mode) || (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX));
        if (status.st_uid != 0 || (!exempt && (status.st_mode & (S_IWGRP | S_IWOTH))))
            return error_set(err, ERROR_DENIED,
                             "others than root can write %s; as root, run: chown root %s && chmod go-w %s", part, part,
                             part);
    }
    return true;
}

bool layers_load_machine(struct policy *policy, const char *path, struct error *err)
{
    if (is_absent(path))
        return true;
    struct error cause = {0};
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        error_format_errno(&cause, "cannot read it");
    else if (only_root_can_change(path, &cause) && only_root_can_change(real, &cause))
        return layers_load_file(policy, "machine", path, "", err);
    return error_set(err, ERROR_DENIED, "the machine policy %s is refused: %s", path, cause.message);
}

static bool load_folder(struct policy *policy, const char *root, struct view folder, struct error *err)
{
    AUTO_FREE char *base = view_copy(folder);
    for (size_t i = 0; i < COUNT_OF(repository_policies); i++) {
        AUTO_FREE char *path = string_format("%s/%s%s%s", root, base, *base ? "/" : "", repository_policies[i]);
        if (!load_if_present(policy, "repository", path, base, err))
            return false;
    }
    return true;
}

bool layers_load_standing(struct policy *policy, const struct folders *folders, struct error *err)
{
    AUTO_FREE char *user = string_format("%s/policy.json", folders->config);
    return layers_load_machine(policy, LAYERS_MACHINE_POLICY, err) && load_if_present(policy, "user", user, "", err);
}

bool layers_load_for_probe(struct policy *policy, const struct folders *folders, int64_t port, struct error *err)
{
    AUTO_FREE char *user = string_format("%s/policy.json", folders->config);
    AUTO_FREE char *text =
        string_format("{\"tools\":{\"deny\":[\"*\"]},\"commands\":{\"defaultDeny\":true},\"paths\":{\"deny\":[\"*\"]},"
                      "\"hosts\":{\"allow\":[\"127.0.0.1\"]},\"providers\":{\"allow\":[\"http://127.0.0.1:%lld\"]}}",
                      (long long)port);
    const struct layer_source limits = {.name = "machine", .path = "a probe", .base = "", .bytes = view_of(text)};
    return policy_add_layer(policy, &limits, err) && load_if_present(policy, "user", user, "", err);
}

bool layers_load(struct policy *policy, const struct folders *folders, const struct layout *layout,
                 const struct strings *extra, struct error *err)
{
    if (!layers_load_standing(policy, folders, err))
        return false;
    struct view start = view_of(layout->start);
    for (size_t end = 0; end <= start.len; end++)
        if ((end == 0 || end == start.len || start.data[end] == '/') &&
            !load_folder(policy, layout->roots[0].path, view_slice(start, 0, end), err))
            return false;
    for (size_t i = 0; extra && i < extra->count; i++)
        if (!layers_load_file(policy, "flag", extra->items[i], "", err))
            return false;
    return true;
}
