/* Deals with the changes that a program made, once it has ended. Those on an overlay become one landing, which is a
 * child action, or are thrown away. Those made directly in the workspace are only recorded. */
#pragma once

struct execution;

/* Call it once the program's end is recorded. It finishes the execution's action, perhaps before it returns. */
void transaction_settle(struct execution *execution);
