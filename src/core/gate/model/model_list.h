/* Fetches an endpoint's list of models. Each page is an action, judged and recorded like a model request. */
#pragma once

#include "core/gate/state.h"

/* Exactly one of `catalog` (see catalog.h) and `failure` is NULL. Both are lent. */
typedef void model_list_done(void *context, const cJSON *catalog, const struct error *failure);

/* `endpoint` needs no model, and is lent until `done`, which may be called from within this. */
void model_list_fetch(struct run *run, const struct endpoint *endpoint, model_list_done *done, void *context);
