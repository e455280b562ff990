/* HTML as Markdown-like text, in one pass and linear time. Pure. */
#pragma once

#include "core/proto/url.h"

/* `html` is UTF-8. Links are made absolute against `base`. Text beyond 16 MiB is dropped, with a note. */
void html_to_text(struct buf *out, struct view html, const struct url *base);
/* The character that Windows-1252 means by `code`; others are unchanged. */
uint32_t html_western_code(uint32_t code);
