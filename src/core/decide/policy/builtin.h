/* Recognises the paths that are protected by their name, whatever the policy says. Private to this folder. */
#pragma once

#include "core/base/buf.h"

/* Appends `name` as the most lenient file system would read it, with a slash before and after each component: ".GIT./x"
 * gives "/.git/x/". The functions below take this form. */
void builtin_fold(struct buf *folded, const char *name);

/* Each returns the text of the built-in rule that applies, or NULL. */
const char *builtin_hidden(struct view folded);
const char *builtin_sealed(struct view folded);
const char *builtin_guarded(struct view folded, bool folder);
/* The rule that guards this path only if it is a symbolic link. */
const char *builtin_guarded_link(struct view folded);

/* Whether a file that is guarded only for what it might hold is harmless with this content. */
bool builtin_content_is_inert(struct view folded, struct view content);
