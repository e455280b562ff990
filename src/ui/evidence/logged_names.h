/* Reads the names in a record back into the gate's own terms. */
#pragma once

#include "core/decide/policy/rule.h"
#include "core/proto/effect.h"

/* The rule that a record's text stands for. */
enum rule rule_of_text(const char *text);
/* EFFECT_NONE for a name that this version does not know. */
enum effect_kind effect_kind_named(const char *name);
