/* Makes JSON from a model or a server fit for the strict validator. */
#pragma once

#include "core/base/buf.h"

/* Appends `text` with bad UTF-8, \u0000 and lone surrogates turned into U+FFFD. For prose from a model or a server,
 * where one such character should not cost the whole answer; never for anything that is judged. */
void json_repair(struct buf *out, struct view text);
