#include "core/proto/git_part.h"

enum git_part git_part_of(const char *name, struct view *directory)
{
    struct view rest = view_of(name);
    struct view piece;
    *directory = (struct view){0};
    while (!directory->len && view_split(&rest, '/', &piece))
        if (view_is(piece, ".git"))
            *directory = (struct view){name, (size_t)(piece.data - name) + piece.len};
    if (!directory->len || !rest.len)
        return GIT_PART_NONE;
    /* The first telling component decides, so a branch may be called "objects". */
    while (view_split(&rest, '/', &piece)) {
        if (view_is(piece, "objects"))
            return GIT_PART_OBJECT;
        if (view_is(piece, "refs") || view_is(piece, "logs") || view_is(piece, "reftable") ||
            view_is(piece, "packed-refs") || view_is(piece, "HEAD"))
            return GIT_PART_REF;
        if (view_is(piece, "index"))
            return GIT_PART_INDEX;
    }
    return GIT_PART_OTHER;
}
