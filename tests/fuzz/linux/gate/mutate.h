/* Mutates an input whose lines are JSON, so that most results still parse: it moves whole lines, members and values
 * about, and takes new ones from the seeds, which thereby serve as the dictionary. */
#pragma once

#include <stddef.h>

/* Reads the seeds in `folder`. No result will have more than `lines`. libFuzzer finds the mutator by itself. */
void mutate_learn(const char *folder, size_t lines);
