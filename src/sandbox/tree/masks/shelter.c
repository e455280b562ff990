#include "sandbox/tree/masks/shelter.h"

#include "core/os/file.h"
#include "core/proto/fields.h"
#include "sandbox/plan/route.h"

#include <sys/stat.h>

static bool shelter_could_be_swapped(const char *path, const struct sandbox_setup *setup)
{
    AUTO_ROUTE struct route route = {0};
    return route_find(&route, path) && route_is_writable(&route, setup);
}

static bool shelter_copy(const char *from, const char *to, const char *name, struct error *err)
{
    AUTO_FREE char *installed = route_join(from, name);
    AUTO_FREE char *copy = route_join(to, name);
    struct stat status;
    if (stat(installed, &status) != 0 || !S_ISREG(status.st_mode) || !(status.st_mode & 0111))
        return true;
    AUTO_BUF struct buf bytes = {0};
    return file_read(&bytes, installed, MIB(64), err) && file_replace(copy, buf_view(&bytes), 0500, err);
}

bool shelter_is_needed(const struct tree *tree, const char *caches)
{
    const char *helpers = tree->folders.helpers;
    const struct sandbox_setup setup = {.layout = tree->layout, .caches = caches};
    AUTO_STRINGS struct strings names = {0};
    /* A command could create a folder that is missing. Whatever needs a helper reports its absence. */
    bool exposed = !folder_list(&names, helpers, NULL) || shelter_could_be_swapped(helpers, &setup);
    for (size_t i = 0; !exposed && i < names.count; i++) {
        AUTO_FREE char *path = route_join(helpers, names.items[i]);
        struct stat status;
        bool plain = lstat(path, &status) == 0 && !S_ISLNK(status.st_mode);
        exposed = !plain && shelter_could_be_swapped(path, &setup);
    }
    return exposed;
}

void shelter_serve(void *context, struct task *task, struct message *order)
{
    const struct tree *tree = context;
    const char *helpers = tree->folders.helpers;
    struct view fields = buf_view(&order->body);
    AUTO_FREE char *scratch = field_take(&fields);
    AUTO_FREE char *caches = field_take(&fields);
    bool exposed = shelter_is_needed(tree, caches);
    AUTO_STRINGS struct strings names = {0};
    (void)(exposed && folder_list(&names, helpers, NULL));
    /* The copies lie as they do in an installation, so that one can find the others. */
    AUTO_FREE char *copies = route_join(scratch, "libexec/holdfast");
    struct error err;
    bool sheltered = !exposed || folder_create(copies, &err);
    for (size_t i = 0; sheltered && i < names.count; i++)
        sheltered = shelter_copy(helpers, copies, names.items[i], &err);
    if (exposed && sheltered)
        workspace_use_helpers(tree->workspace, copies);
    cJSON *reply = json_new_object();
    json_set_bool(reply, "copied", exposed);
    task_reply(task, sheltered ? NULL : &err, reply, VIEW(""));
}
