/* Makes each part of a draft's landing a record of its own, so that it is chosen and taken back like any step's. No
 * I/O. */
#pragma once

#include "sandbox/tree/undo/undo_log.h"

/* The parts follow their landing, in the order in which their steps began. Such a log must not be written. */
void undo_split(struct undo_log *log);
/* Appends the ids of the records to take back for `reverts`: a landing stands in for its parts if they all go. */
void undo_split_rejoin(struct strings *ids, const struct undo_log *log, const struct strings *reverts);
