/* Checks a model request before the gate puts the key on it. The agent's word is not taken for what it holds. */
#pragma once

#include "core/base/error.h"
#include "core/base/view.h"

/* The body must name `model`, use only known members, and offer no tool that the provider would run itself. */
MUST_USE bool model_check(struct view body, const char *model, struct error *err);
