/* How a file's text is set apart in what the model is sent. It is advice to the model, and no control. */
#pragma once

#include "core/base/buf.h"

/* Of one instruction file, skill or mentioned file. */
#define QUOTATION_MAX KIB(32)

/* Whether a mention of a file begins at this offset of a prompt: an @ at the start of a word. */
static inline bool prompt_has_mention(struct view prompt, size_t at)
{
    return at < prompt.len && prompt.data[at] == '@' &&
           (!at || view_find_byte(VIEW(" \t\r\n(["), prompt.data[at - 1]) != NOT_FOUND);
}

/* Appends `text` between tags that it cannot forge. */
void quotation_write_whole(struct buf *out, struct view text);
/* The same, cut to QUOTATION_MAX and without its last line ends. */
void quotation_write(struct buf *out, struct view text);
/* Appends a saved file as UTF-8. After a failure the text is there all the same, with U+FFFD for each bad byte. */
bool quotation_decode(struct buf *out, struct view bytes, struct error *err);
