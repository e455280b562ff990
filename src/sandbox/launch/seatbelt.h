/* Turns a launch plan into a Seatbelt profile. No I/O, and compiled everywhere, so that it is tested everywhere.
 *
 * Seatbelt filters and cannot mount. What a plan puts at a path other than the host's therefore lies in one private
 * folder: `/tmp` at FOLDER/tmp, the fresh home likewise, and a link there for each cache. */
#pragma once

#include "sandbox/plan/plan.h"

/* Zero is valid. */
struct seatbelt {
    struct buf text;           /* holds no path of the plan, so no file's name can add a rule */
    struct strings parameters; /* names and values in turn */
};

#define AUTO_SEATBELT CLEANUP(seatbelt_free)

void seatbelt_free(struct seatbelt *seatbelt);
/* Seatbelt matches resolved paths, so `folder` and the plan's host paths must hold no link. */
void seatbelt_generate(struct seatbelt *seatbelt, const struct plan *plan, const char *folder);
/* Whether a step shows something of the host's at another path. */
bool seatbelt_step_is_moved(const struct step *step);
/* Points the program, the starting folder, HOME and TMPDIR at where they really are. */
void seatbelt_relocate(struct plan *plan, const char *folder);
