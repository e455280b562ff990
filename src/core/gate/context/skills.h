/* Skills: the project's, which are workspace files like any other, and the user's. */
#pragma once

#include "core/gate/state.h"

/* Finds the skills, and appends their names and descriptions for the model. */
void skills_introduce(struct buf *out, struct run *run);
void skills_serve(struct request *request);
