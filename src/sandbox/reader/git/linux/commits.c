#include "sandbox/reader/git/linux/commits.h"

#include "core/base/utf8.h"

enum { MAX_LISTED = 10, MAX_COUNTED = 1000, MAX_LINE = 200 };

void line_append(struct buf *out, struct view text)
{
    size_t end = text.len > MAX_LINE ? utf8_floor(text, MAX_LINE) : text.len;
    for (size_t i = 0; i < end; i++)
        buf_append_byte(out, (char)((unsigned char)text.data[i] < ' ' ? '?' : text.data[i]));
    if (end < text.len)
        buf_append_string(out, "...");
}

git_repository *commits_open(const char *common, const char *pending)
{
    AUTO_FREE char *folder = string_format("%s/objects", common);
    git_odb *database = NULL;
    git_repository *objects = NULL;
    if (git_odb_open(&database, folder) == 0 && (!*pending || git_odb_add_disk_alternate(database, pending) == 0))
        (void)git_repository_wrap_odb(&objects, database);
    git_odb_free(database);
    return objects;
}

static bool name_commit(struct buf *out, git_repository *objects, char sign, const git_oid *id)
{
    git_object *object = NULL;
    git_object *commit = NULL;
    bool found = git_object_lookup(&object, objects, id, GIT_OBJECT_ANY) == 0 &&
                 git_object_peel(&commit, object, GIT_OBJECT_COMMIT) == 0;
    if (found) {
        buf_format(out, "  %c %.*s ", sign, SHORT_ID, git_oid_tostr_s(git_object_id(commit)));
        line_append(out, view_of(git_commit_summary((git_commit *)commit)));
        buf_append_byte(out, '\n');
    }
    git_object_free(commit);
    git_object_free(object);
    return found;
}

static bool name_range(struct buf *out, git_repository *objects, char sign, const git_oid *tip, const git_oid *base)
{
    git_revwalk *walk = NULL;
    bool good =
        git_revwalk_new(&walk, objects) == 0 && git_revwalk_push(walk, tip) == 0 && git_revwalk_hide(walk, base) == 0;
    size_t count = 0;
    for (git_oid id; good && count < MAX_COUNTED; count++) {
        int status = git_revwalk_next(&id, walk);
        if (status == GIT_ITEROVER)
            break;
        good = status == 0 && (count >= MAX_LISTED || name_commit(out, objects, sign, &id));
    }
    if (good && count > MAX_LISTED)
        buf_format(out, "  %c and %s%zu more\n", sign, count == MAX_COUNTED ? "at least " : "", count - MAX_LISTED);
    git_revwalk_free(walk);
    return good;
}

void commits_list(struct buf *out, git_repository *objects, char sign, const char *tip, const char *base)
{
    git_oid tip_id;
    git_oid base_id;
    if (!*tip)
        return;
    bool listed = objects && git_oid_fromstrp(&tip_id, tip) == 0 &&
                  (*base ? git_oid_fromstrp(&base_id, base) == 0 && name_range(out, objects, sign, &tip_id, &base_id)
                         : name_commit(out, objects, sign, &tip_id));
    if (!listed)
        buf_format(out, "  %c (the commits could not be read)\n", sign);
}
