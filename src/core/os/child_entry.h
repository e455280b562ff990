/* The first steps of a program that another has started. */
#pragma once

#include "core/os/child.h"

/* The first step of a program that child_spawn started. Closes what else it inherited, and returns its socket. */
int child_enter(void);
/* Closes every descriptor from `first` up. Each platform has its own file. */
void process_close_from(int first);
