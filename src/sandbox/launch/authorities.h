/* The certificate authorities that the user's environment names, such as a company's, for commands to trust too. */
#pragma once

#include "core/base/strings.h"

/* Appends the host files to show. A file that holds a private key is left out. */
void authorities_list(struct strings *paths);
/* Passes each variable on, and gives the bundle that Holdfast itself uses to the tools that have none. */
void authorities_name(struct strings *environment);
