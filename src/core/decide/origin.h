/* Who wants an action. It is copied into the action, so that nothing has to ask what "the current" call or turn is. */
#pragma once

#include <stdint.h>

enum { ORIGIN_MAX_TOOL = 128 };

enum requester {
    BY_RUN,    /* Holdfast itself, or the script that started it; the mode decides, as for an agent */
    BY_PERSON, /* the person typed this very thing, so the mode need not ask them about it */
    BY_AGENT,
};

/* Zero is Holdfast's own. */
struct origin {
    enum requester who;
    int64_t agent; /* its number, from 1 */
    int64_t call;  /* the tool call, or 0 outside one */
    int64_t step;  /* the turn or the command of the person's that undo takes it back with; else 0 */
    char tool[ORIGIN_MAX_TOOL + 1];
};
