/* Matches names against the work tree's ignore files. It needs no repository. The person's own ignore list does not
 * count here: what is ignored may land as build output, and only the project can say what that is. */
#include "core/os/file.h"
#include "sandbox/reader/git/linux/jobs.h"
#include "sandbox/tree/workspace/ignores.h"

#include <fcntl.h>

bool ignored_answer(struct buf *out, const struct query *query)
{
    struct view fields = query->fields;
    AUTO_FREE char *common = field_take(&fields);
    AUTO_FD int git_directory = open(common, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int root = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    CLEANUP(ignores_free) struct ignores ignores = {0};
    if (root < 0)
        return false;
    ignores_load_excludes(&ignores, git_directory);
    for (struct view given; field_next(&fields, &given);) {
        bool folder = view_ends(given, "/");
        AUTO_FREE char *name = view_copy(view_slice(given, 0, given.len - folder));
        buf_append_byte(out, ignores_cover(&ignores, root, name, folder) ? '1' : '0');
    }
    return true;
}
