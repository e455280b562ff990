/* What a job did to git is told from the view that it was given. A view goes with its run, so the job's layers get a
 * copy of it. */
#include "core/os/file.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/repository/keeping.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/repository/showing.h"
#include "sandbox/tree/workspace/roots.h"

#define SITES "git-sites"
#define MAX_SITES_FILE MIB(32)

bool repository_preserve(const struct repository_view *view, char *const *layers, struct error *err)
{
    AUTO_BUF struct buf fields = {0};
    for (size_t i = 0; view && i < view->sites.count; i++) {
        const struct site *site = &view->sites.items[i];
        AUTO_FREE char *shown = showing_path(view, site);
        AUTO_FREE char *copy = showing_preserved_path(layers, site);
        if (!copy_again(copy, COPY_SHOWN, shown, COPY_SHOWN, site, err) ||
            !copy_again(copy, COPY_OF_STORE, shown, COPY_OF_STORE, site, err))
            return false;
        keeping_pin(copy, site, view->layout);
        site_write(&fields, site);
    }
    AUTO_FREE char *path = path_join(layers[0], SITES);
    return copy_write(path, buf_view(&fields), err);
}

bool repository_restore(struct repository_view **restored, const struct layout *layout, char *const *layers,
                        struct error *err)
{
    AUTO_FREE char *path = path_join(layers[0], SITES);
    AUTO_BUF struct buf text = {0};
    if (!file_read(&text, path, MAX_SITES_FILE, err))
        return false;
    struct repository_view *view = *restored = memory_new(1, sizeof *view);
    *view = (struct repository_view){.users = 1, .layout = layout};
    for (struct view fields = buf_view(&text); fields.len;) {
        CLEANUP(site_free) struct site site = {0};
        if (!site_read(&site, &fields, layout) || !layers[site.root])
            return error_set(err, ERROR_FAILED, "the git directories that it saw are not this workspace's");
        sites_add(&view->sites, &site);
        if (!view->layers[site.root])
            view->layers[site.root] = path_join(layers[site.root], SHOWING_PRESERVED);
    }
    return true;
}
