/* The draft in --plain, where its files have numbers in place of a cursor. */
#pragma once

#include "ui/panes/paper.h"
#include "ui/panes/ui.h"

/* Prints the draft. With `news`, a file whose diff has been printed is only listed. */
void plain_draft_print(struct paper *paper, struct ui *ui, bool news);
/* Carries out `x N`, `x N.HUNK`, `X N` or `e N`. False for any other line, or if the draft is empty. */
bool plain_draft_command(struct paper *paper, struct ui *ui, struct view line);
