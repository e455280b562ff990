/* A conversation as Markdown. All outside text is escaped and fenced, so none of it becomes a link, an image, HTML or a
 * heading, or acts on a terminal. */
#pragma once

#include "ui/records/sessions.h"

MUST_USE bool sessions_export(struct buf *out, const struct folders *folders, const cJSON *index, struct error *err);
