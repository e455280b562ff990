/* Path patterns with gitignore's rules, for policy, `hide`, .gitignore files and the tools' `glob` argument.
 * Matching takes time proportional to pattern times path at worst, whatever the pattern. */
#pragma once

#include "core/base/strings.h"

struct glob {
    char *written;
    struct strings parts; /* one for each component; "**" stands for any number of them, or none */
    bool anchored;        /* if false, its one part is matched against the last component */
    bool negated;
    bool folders_only;
};

/* A zeroed list is valid and matches nothing. */
struct globs {
    struct glob *items;
    size_t count;
};

enum glob_match { GLOB_NONE, GLOB_MATCHED, GLOB_NEGATED };

#define AUTO_GLOBS CLEANUP(globs_free)

void glob_free(struct glob *glob);
/* Whether one of its parts stands for any number of components. */
bool glob_is_any_depth(const char *part);
void globs_free(struct globs *globs);
/* One pattern. With `anchored`, one without a slash matches at the top only. Beyond gitignore, a leading "./" anchors
 * and {a,b} gives alternatives. A pattern that is malformed or could never match is an error. */
MUST_USE bool globs_add(struct globs *globs, struct view pattern, bool anchored, struct error *err);
/* The lines of an ignore file, as git reads them: comments, a BOM and CRLF are skipped, and so is a malformed line. */
void globs_add_lines(struct globs *globs, struct view text);

/* What the last pattern to match `path` itself says; its parents are not looked at. For walks from the top down. */
enum glob_match globs_match(const struct globs *globs, struct view path, bool folder);
/* The pattern, as written, that covers `path` or one of its parents; else NULL. */
const char *globs_cover(const struct globs *globs, struct view path, bool folder);
/* The pattern that covers everything inside `folder`, or NULL. For the folder x, that might be "x/" followed by two
 * stars. */
const char *globs_cover_content(const struct globs *globs, struct view folder);
/* Whether some pattern could match a path below `folder`. */
bool globs_reach_below(const struct globs *globs, struct view folder);
