/* Whether a request would land exactly what the screen shows of the draft. Anything that cannot be shown to agree does
 * not, and the person is then asked with the request's own diff. */
#pragma once

#include "ui/view/shown_draft.h"

/* The request lands all the source that is not in conflict, and nothing else but git changes. */
bool agreement_with_draft(const cJSON *request, const struct shown_draft *draft);
/* The request lands the selection, and nothing else but git changes if no source is left out. It brings no guarded file
 * of a picked folder, and replaces none of the person's own ignored files. */
bool agreement_with_selection(const cJSON *request, const struct shown_draft *draft, const struct contents *contents);
