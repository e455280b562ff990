/* The `undo_news` query: what the model is told of the undos and redos, by whichever instance, since a given time. */
#pragma once

#include "sandbox/tree/state.h"

void undo_news_serve(void *context, struct task *task, struct message *order);
