/* A response's header lines, gathered into an object. */
#pragma once

#include "core/base/json.h"

/* A zeroed one is valid. */
struct head {
    cJSON *headers; /* names in lower case; the values of a repeated one joined by ", " */
    size_t bytes;
};

void head_free(struct head *head);
/* A status line starts afresh, so that an interim response leaves nothing behind. Malformed lines are skipped. False
 * once there is too much. */
MUST_USE bool head_add_line(struct head *head, struct view line);
/* Where a redirect from `url` leads, or NULL if this is none. The caller frees it, and must still parse it. */
char *head_redirect(const struct head *head, int status, const char *url);
/* Whether `text` is fit for a method or a header's name. */
bool head_is_token(struct view text);
