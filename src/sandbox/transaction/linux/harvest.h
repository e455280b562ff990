/* Reads a transaction's upper folders into exact changes. They are hostile input, and nothing may write to them any
 * more. No link is followed, and no special file is opened. */
#pragma once

#include "core/proto/sandbox.h"
#include "sandbox/tree/masks/overlay.h"

enum { HARVEST_MAX_ENTRIES = 500000, HARVEST_MAX_DEPTH = 128, HARVEST_MAX_NAME = 3000, HARVEST_MAX_GIB = 16 };

/* A change whose path was also changed outside has its `clash` set. */
void transaction_harvest(struct harvested *harvested, const struct overlay *overlay, const struct layout *layout);
