/* The `edit` order: parses a file tool's request into changes, and proposes them. */
#pragma once

#include "sandbox/tree/state.h"

void edits_propose(void *context, struct task *task, struct message *order);
