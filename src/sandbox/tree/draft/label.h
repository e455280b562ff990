/* A draft's file `label`. It says which folder the draft was made in, so that the draft can follow that folder when it
 * is renamed. Each process that has the draft open holds a shared lock on it, and its time is that of the last use. */
#pragma once

#include "sandbox/tree/draft/drafting.h"

/* Words that stand for the workspace's folder under any name; "" if this system has none. The caller frees them. */
NEVER_NULL char *label_identify(const struct tree *tree);
/* Once `tree->draft` exists: writes its label if it has none, and holds that until the draft is closed or removed. */
void label_hold(struct tree *tree);
/* Notes that a command uses `tree->draft` now, though it may change nothing. */
void label_renew(const struct tree *tree);
/* A descriptor that keeps others from opening the draft in `folder`; or -1 if somebody has. */
int label_claim(const char *folder);
/* The path of the workspace that the draft in `folder` was made in, or NULL. The caller frees it. `*ours` says whether
 * that was surely the very folder that this tree is in, under whatever name. */
char *label_read(bool *ours, const struct tree *tree, const char *folder);
/* Makes a claimed label name this tree's workspace. */
void label_rewrite(int label, const struct tree *tree);

/* When an open folder was made, or 0 if this system does not say. An inode's number alone is soon used again. */
int64_t label_birth_ns(int folder);
