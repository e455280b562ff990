/* Checks a model request before the model worker sends it with the key. The agent's word is not taken for what it
 * holds. */
#pragma once

#include "core/base/error.h"
#include "core/base/view.h"
#include "core/proto/names.h"

/* The body must name `model` and hold only what model_forms.c lists for the API: no tool that the provider would run
 * itself, and nothing that makes it fetch a URL, keep the conversation or look one up. */
MUST_USE bool model_check(struct view body, enum api api, const char *model, struct error *err);
/* Refuses a reference that leaves the validated `schema`: a server that turns schemas into grammars may fetch it. */
MUST_USE bool model_check_schema(struct view schema, struct error *err);
