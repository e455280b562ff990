/* Effects and amounts in words, the same in every pane. */
#pragma once

#include "core/base/json.h"
#include "ui/text/line.h"

/* Each takes an effect, a `policy_violation` or a `file_change`. */
const char *wording_verb(const cJSON *effect);
const char *wording_past(const cJSON *effect);
/* The command, path or host. */
const char *wording_object(const cJSON *effect);

/* Appends a command on one line, with a sign where each of its own ends. */
void wording_command(struct line *out, struct style style, struct view command);
/* Appends "edit a.c", or "edit a.c and 2 more". */
void wording_effects(struct line *out, struct style style, const cJSON *effects);
/* Appends "rule (layer)". */
void wording_rule(struct line *out, const cJSON *event);
/* Appends "950", "1.2k" or "3.4M", and the unit. */
void wording_amount(struct line *out, struct style style, int64_t amount, const char *unit);
const char *wording_plural(size_t count);
