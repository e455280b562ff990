#include "core/store/layer_place.h"

#include "core/base/digest.h"
#include "core/base/utf8.h"
#include "core/os/file.h"
#include "core/proto/launch.h"
#include "core/store/layer_support.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_PLACES = 32 };

/* Where a new place may be made, best first. Without its variable, a relative `usual` starts at the home folder. */
static const struct base {
    const char *variable;
    const char *usual;
    bool temporary;
} bases[] = {
    {"XDG_DATA_HOME", ".local/share", false},
    {NULL, "/var/tmp", false},
    {"XDG_CACHE_HOME", ".cache", false},
    {"TMPDIR", NULL, true},
    {NULL, "/tmp", true},
    {"XDG_RUNTIME_DIR", NULL, true},
    {NULL, "/dev/shm", true},
};

/* The end of the name of a place that may not last. A later run may no longer have the variable that told so. */
#define TEMPORARY_MARK ".temporary"
#define NO_PLACE                                                                                                       \
    ". No other private folder can either; set XDG_STATE_HOME to a folder on a local disk or a volume, outside the "   \
    "workspace"

struct search {
    const struct folders *folders;
    const char *workspace;
    struct strings recorded; /* the places that the state folder links to, oldest first */
};

static char *layer_place_link(const struct search *search, size_t index)
{
    return string_format("%s/layers-%zu", search->folders->state, index + 1);
}

static void layer_place_read_links(struct search *search)
{
    char target[PATH_MAX];
    while (search->recorded.count < MAX_PLACES) {
        AUTO_FREE char *link = layer_place_link(search, search->recorded.count);
        ssize_t length = readlink(link, target, sizeof target);
        if (length <= 0)
            return;
        strings_take(&search->recorded, view_copy((struct view){target, (size_t)length}));
    }
}

/* Once a place has been cleaned away, another user can put a link there, and so have any folder denied and masked. The
 * state folder's link then leads nowhere, and keeps only its number. */
static void layer_place_retire_taken(struct search *search)
{
    static const char nowhere[] = "layers-retired";
    for (size_t i = 0; i < search->recorded.count; i++) {
        struct stat status;
        if (search->recorded.items[i][0] != '/' || lstat(search->recorded.items[i], &status) != 0 ||
            (S_ISDIR(status.st_mode) && status.st_uid == geteuid()))
            continue;
        AUTO_FREE char *link = layer_place_link(search, i);
        AUTO_FREE char *spare = string_format("%s.new", link);
        (void)((symlink(nowhere, spare) == 0 || errno == EEXIST) && rename(spare, link) == 0);
        string_replace(&search->recorded.items[i], nowhere);
    }
}

/* Whether no other user can rename `folder`, a folder above it, or an entry of ours in it. /proc tells who the
 * administrator is, since a user namespace shows that user under another number. */
static bool layer_place_is_out_of_reach(const char *folder)
{
    struct stat system;
    struct stat status;
    AUTO_FREE char *path = string_copy(folder);
    uid_t administrator = stat("/proc", &system) == 0 ? system.st_uid : 0;
    for (char *slash; (slash = strrchr(path, '/')) != NULL; *slash = '\0') {
        if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
            return false;
        bool trusted = status.st_uid == geteuid() || status.st_uid == 0 || status.st_uid == administrator;
        if (!trusted || ((status.st_mode & 022) && !(status.st_mode & S_ISVTX)))
            return false;
    }
    return true;
}

/* A folder that others could ever write may hold a forged draft, so it is refused and not repaired. */
static bool layer_place_is_private(const char *path)
{
    struct stat status;
    return path[0] == '/' && utf8_valid(view_of(path)) && layer_place_is_out_of_reach(path) &&
           lstat(path, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 077);
}

/* Helpers that lie in the workspace are run from copies beside the layers. */
static bool layer_place_suits(const struct search *search, const char *path, const char *existing)
{
    return !path_within(path, search->workspace) && !path_within(search->workspace, path) &&
           (!path_within(search->folders->helpers, search->workspace) || layer_support_of(existing).runs_programs);
}

/* A place that is in use is not given up because its disk is full for the moment. */
static bool layer_place_holds_layers(const char *path, bool in_use, struct error *err)
{
    return layer_support_of(path).certain || layer_support_try(path, err) || (in_use && err->kind == ERROR_LIMIT);
}

/* Creates the place if it is missing, as it is after a reboot, and leaves nothing behind if it is of no use. */
static bool layer_place_open(const struct search *search, const char *path, bool in_use)
{
    AUTO_FREE char *parent = string_copy(path);
    char *slash = strrchr(parent, '/');
    if (!slash)
        return false;
    *slash = '\0';
    if (!layer_place_suits(search, path, parent) || !layer_place_is_out_of_reach(parent))
        return false;
    /* An overlay cannot use folders to which a set-group-ID parent hands down another group. */
    bool made = mkdir(path, 0700) == 0 && chmod(path, 0700) == 0;
    struct error err;
    if (layer_place_is_private(path) && layer_place_holds_layers(path, in_use, &err))
        return true;
    (void)(made && rmdir(path));
    return false;
}

static bool layer_place_has_drafts(const struct search *search, const char *path)
{
    AUTO_FREE char *folder = string_format("%s/drafts/%.32s", path, digest_of(view_of(search->workspace)).hex);
    AUTO_STRINGS struct strings drafts = {0};
    return layer_place_is_private(path) && folder_list(&drafts, folder, NULL) && drafts.count > 0;
}

static char *layer_place_find_base(const struct search *search, const struct base *base)
{
    const char *value = base->variable ? getenv(base->variable) : NULL;
    if (value && value[0] == '/')
        return realpath(value, NULL);
    if (!base->usual)
        return NULL;
    AUTO_FREE char *path = string_format("%s/%s", base->usual[0] == '/' ? "" : search->folders->home, base->usual);
    return realpath(path, NULL);
}

/* The name follows from the state folder, so a container that is made anew finds its drafts on a volume again. Where
 * another user has taken that name, it gets a random part. */
static char *layer_place_name(const struct search *search, const char *base, bool temporary)
{
    AUTO_FREE char *stem = string_format("%s/holdfast-layers-%ju-%.8s", base, (uintmax_t)geteuid(),
                                         digest_of(view_of(search->folders->state)).hex);
    const char *mark = temporary ? TEMPORARY_MARK : "";
    AUTO_FREE char *usual = string_format("%s%s", stem, mark);
    struct stat status;
    if (lstat(usual, &status) != 0 || layer_place_is_private(usual))
        return string_copy(usual);
    uint64_t random;
    random_fill(&random, sizeof random);
    return string_format("%s-%016jx%s", stem, (uintmax_t)random, mark);
}

static char *layer_place_create(const struct search *search, bool temporary)
{
    for (const struct base *base = bases; base < bases + COUNT_OF(bases); base++) {
        AUTO_FREE char *folder = layer_place_find_base(search, base);
        if (!folder || temporary != (base->temporary || layer_support_of(folder).in_memory))
            continue;
        AUTO_FREE char *path = layer_place_name(search, folder, temporary);
        if (layer_place_open(search, path, false))
            return string_copy(path);
    }
    return NULL;
}

/* Takes the oldest recorded place of this kind that serves, or else records a new one. */
static char *layer_place_find(struct search *search, bool temporary)
{
    for (size_t next = 0; next < MAX_PLACES; next++) {
        if (next == search->recorded.count) {
            AUTO_FREE char *path = layer_place_create(search, temporary);
            AUTO_FREE char *link = layer_place_link(search, next);
            if (!path)
                return NULL;
            /* If another run has just made the link, its choice holds. */
            (void)!symlink(path, link);
            layer_place_read_links(search);
            if (!string_equal(search->recorded.count > next ? search->recorded.items[next] : NULL, path))
                (void)rmdir(path);
            if (next == search->recorded.count)
                return NULL;
        }
        const char *path = search->recorded.items[next];
        if (view_ends(view_of(path), TEMPORARY_MARK) == temporary && layer_place_open(search, path, true))
            return string_copy(path);
    }
    return NULL;
}

static bool layer_place_state_serves(const struct search *search, struct error *err)
{
    AUTO_FREE char *state = realpath(search->folders->state, NULL);
    if (state && path_within(state, search->workspace))
        return error_set(err, ERROR_FAILED, "it lies in the workspace");
    return layer_place_holds_layers(search->folders->state, true, err);
}

void layer_place_choose(struct layer_place *place, const struct folders *folders, const struct config *config,
                        const char *workspace)
{
    struct search search = {.folders = folders, .workspace = workspace};
    *place = (struct layer_place){0};
    layer_place_read_links(&search);
    layer_place_retire_taken(&search);
    /* Drafts stay where they are, even once a better place has turned up. */
    for (size_t i = 0; i < search.recorded.count && !place->path; i++)
        if (layer_place_has_drafts(&search, search.recorded.items[i]))
            place->path = string_copy(search.recorded.items[i]);
    bool wanted = !config->direct_sandbox && sandbox_kind_of(config->reduced_sandbox)->best_tier == TIER_TRANSACTIONS;
    struct error err;
    if (wanted && !layer_place_state_serves(&search, &err)) {
        for (int temporary = 0; temporary <= 1 && !place->path; temporary++)
            place->path = layer_place_find(&search, temporary);
        place->reason =
            string_format("the state folder cannot hold layers: %s%s", err.message, place->path ? "" : NO_PLACE);
    } else if (place->path) {
        place->reason = string_copy("this workspace has drafts there");
    }
    place->temporary = view_ends(view_of(place->path), TEMPORARY_MARK);
    strings_free(&search.recorded);
}

char *layer_place_describe(const struct layer_place *place)
{
    static const char temporary[] =
        " That folder may not outlast a reboot or this container, so land what you want to keep. To give drafts a "
        "lasting place, set XDG_STATE_HOME to a folder on a local disk or a volume, outside the workspace.";
    if (!place->path)
        return NULL;
    return string_format("Drafts and layers are kept in %s, because %s.%s", place->path, place->reason,
                         place->temporary ? temporary : "");
}

void layer_place_free(struct layer_place *place)
{
    free(place->path);
    free(place->reason);
    *place = (struct layer_place){0};
}

void layer_place_apply(struct folders *folders, const char *path)
{
    if (!path)
        return;
    free(folders->scratch);
    folders->scratch = string_format("%s/scratch", path);
    free(folders->drafts);
    folders->drafts = string_format("%s/drafts", path);
}
