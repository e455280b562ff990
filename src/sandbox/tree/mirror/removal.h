/* Removes a mirror in slices between other orders, since a large one takes seconds. */
#pragma once

struct loop;

/* What is left when the worker exits goes with the run's scratch folder. */
void removal_start(struct loop *loop, const char *folder);
