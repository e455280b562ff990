/* Hands the parsed command line on to another of Holdfast's programs. */
#pragma once

#include "core/proto/options.h"

/* Appends what the gate needs of them, as a program's arguments. */
void options_write(struct strings *words, const struct options *options);
