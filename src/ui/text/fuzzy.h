/* How well a few typed letters pick out a name. */
#pragma once

#include "core/base/view.h"

/* 0 unless `name` holds the letters of `query` in order, in either case. Higher is better: letters that are adjacent,
 * start words or lie in a path's last part, and then shorter names. */
size_t fuzzy_score(struct view name, struct view query);
