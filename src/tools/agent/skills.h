/* The list of skills that the model is offered. */
#pragma once

#include "tools/agent/link.h"

/* Appends the skills' names and descriptions to the link's `news`. False if the turn was interrupted first. */
bool skills_introduce(struct link *link);
