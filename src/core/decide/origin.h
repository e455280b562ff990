/* Says who asked for an action. Each action has its own copy, so no code depends on a "current" tool call or turn. */
#pragma once

#include <stdint.h>

enum { ORIGIN_MAX_TOOL = 128 };

enum requester {
    BY_RUN,    /* Holdfast itself, or the script that started it; the mode decides, as for an agent */
    BY_PERSON, /* the person typed this very thing, so the mode need not ask them about it */
    BY_AGENT,
};

/* A zeroed origin stands for Holdfast itself. */
struct origin {
    enum requester who;
    int64_t agent; /* its number, from 1 */
    int64_t call;  /* the tool call, or 0 outside one */
    int64_t step;  /* the undo step that its changes belong to, or 0 */
    char tool[ORIGIN_MAX_TOOL + 1];
};
