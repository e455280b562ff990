/* What Holdfast does not enforce. This is the one list: `holdfast trust` prints it, and scripts/write-gaps copies it
 * into docs/threat-model.md. A change that opens or closes a gap edits the list and runs that script. */
#pragma once

#include "core/base/json.h"

/* Each text is whole sentences, without Markdown. */
struct gap {
    const char *id;
    const char *boundaries; /* the ids of those that it weakens, with spaces between */
    const char *only;       /* unless NULL, the one setting that has it: "direct", "reduced" or "macos" */
    const char *text;
    const char *mitigation;
    const char *closed_by; /* what would close it */
};

/* Ends with a NULL id. */
extern const struct gap known_gaps[];

/* A new list for the Boundaries pane: each gap's `text`, `mitigation`, `only`? and the `boundaries` that it weakens. */
NEVER_NULL cJSON *gaps_for_screen(void);
