/* Parts of audit records, in words. The caller frees what is returned, and escapes it before showing it. */
#pragma once

#include "core/base/json.h"

/* A value as the log kept it: in the clear, or as its size and salted digest. */
void phrase_write_kept(struct buf *out, const cJSON *value);
/* The path, command, address or tool that an effect, a violation or a grant is about. */
void phrase_write_subject(struct buf *out, const cJSON *item);
/* Its kind and its subject. */
NEVER_NULL char *phrase_of(const cJSON *item);
/* The first few of a decision's effects. */
NEVER_NULL char *phrase_of_effects(const cJSON *effects);
/* A decision's rule and layer; or, if its effects differ in those, how many have each. */
NEVER_NULL char *phrase_of_rulings(const cJSON *decision);
/* The values of those members, whose names have spaces between. */
NEVER_NULL char *phrase_of_fields(const cJSON *record, const char *names);
