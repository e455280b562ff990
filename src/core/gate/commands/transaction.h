/* What becomes of the changes that a program made. Those on an overlay go to the landing as one child action, or are
 * thrown away. Those made directly are only recorded. */
#pragma once

struct execution;

/* Once its end is recorded. Finishes its action, perhaps before it returns. */
void transaction_settle(struct execution *execution);
