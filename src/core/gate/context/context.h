/* What an agent may read for the model without a call of read_file: instruction files, the files that the person's
 * prompt mentions, and skills. The agent decides when to ask. The gate decides which paths can be meant, and records
 * every instruction before it is delivered. */
#pragma once

#include "core/gate/agent.h"

void context_serve_instructions(struct request *request);
void context_serve_mention(struct request *request);
/* Lists the folders that may hold a skill. */
void context_serve_skills(struct request *request);
/* Gives the description of one of those. Only a skill that has been offered in this way can be read. */
void context_serve_skill_offer(struct request *request);
void context_serve_skill(struct request *request);
