/* The paths that are special by name, whatever the policy says. Private to this folder. */
#pragma once

#include "core/base/buf.h"

/* Appends `name` as the most lenient file system would read it, with a slash before and after each component: ".GIT./x"
 * gives "/.git/x/". The functions below take this form. */
void builtin_fold(struct buf *folded, const char *name);

/* Each lends the rule that applies, or returns NULL. */
const char *builtin_hidden(struct view folded);
const char *builtin_sealed(struct view folded);
const char *builtin_guarded(struct view folded, bool folder);
/* Of a symbolic link, beyond what its name calls for. */
const char *builtin_guarded_link(struct view folded);

/* Whether a file that is guarded only for what it might hold is harmless with this content. */
bool builtin_content_is_inert(struct view folded, struct view content);
