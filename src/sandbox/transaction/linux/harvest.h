/* Reads a transaction's upper folders into exact changes. They are hostile input, and nothing may write to them any
 * more. No link is followed, and no special file is opened. */
#pragma once

#include "sandbox/launch/listing.h"
#include "sandbox/transaction/transaction.h"

enum { HARVEST_MAX_ENTRIES = 500000, HARVEST_MAX_DEPTH = 128, HARVEST_MAX_NAME = 3000, HARVEST_MAX_GIB = 16 };

/* Fills the ending's `changes`, `unlandable` and `left_out`. `listed` has each root as it was when the command began.
 * A change whose path was also changed outside has its `clash` set. */
void transaction_harvest(struct ending *ending, const struct transaction *transaction, const struct entry *listed,
                         const struct layout *layout);
