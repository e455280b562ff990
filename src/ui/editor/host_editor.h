/* Finds the person's editor. It runs unconfined, so no command may have had a say in which program that is. */
#pragma once

#include "core/base/strings.h"

/* Appends the words of $VISUAL, else $EDITOR, else `vi`, with the first made absolute; and to `search_path`, the
 * folders of PATH that no sandbox can write. `writable` has the real paths of the folders in which one can. */
MUST_USE bool host_editor_find(struct strings *words, struct strings *search_path, const struct strings *writable,
                               struct error *err);
