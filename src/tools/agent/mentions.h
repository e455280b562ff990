/* The files and folders that a prompt names after an @. */
#pragma once

#include "tools/agent/link.h"

/* Appends to the link's `news` what each mention in `prompt` names. A word that names nothing stays text. */
void mentions_attach(struct link *link, const char *prompt);
