/* The orders about stored conversations and the history of prompts. */
#pragma once

#include "core/os/loop.h"
#include "core/store/folders.h"

/* Serves until the gate closes the channel. Of `folders` it uses `state` and `journal`. */
void conversation_keeper_run(struct loop *loop, const struct folders *folders, const char *workspace, bool for_screen);
