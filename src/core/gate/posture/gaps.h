/* What Holdfast does not enforce. This is the one list: `holdfast trust` prints it, and scripts/write-gaps copies it
 * into docs/threat-model.md. A change that opens or closes a gap edits the list and runs that script. */
#pragma once

#include "core/base/json.h"

/* Each text is whole sentences, without Markdown. */
struct gap {
    const char *id;
    const char *text;
    const char *mitigation;
    const char *closed_by; /* what would close it */
};

/* Ends with a NULL id. */
extern const struct gap known_gaps[];

/* A gap that exists only in one setting: "direct" mode, the "reduced" tier, or "macos". */
struct gap_scope {
    const char *id;
    const char *only;
};

/* Ends with a NULL id. */
extern const struct gap_scope gap_scopes[];

/* A new list for the Boundaries pane: each gap's `text`, `mitigation`, `only`? and the `boundaries` that it weakens. */
NEVER_NULL cJSON *gaps_for_screen(void);
