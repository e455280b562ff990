/* Carries a scan's results to the gate, which harvests and records them. */
#pragma once

#include "sandbox/tree/masks/overlay.h"
#include "sandbox/tree/state.h"

void handover_serve(void *context, struct task *task, struct message *order);
void handover_serve_masked(void *context, struct task *task, struct message *order);
MUST_USE bool handover_decode_overlay(struct overlay *overlay, struct entry *listed, struct view bytes);
void handover_decode_changes(struct changes *changes, struct view bytes);
