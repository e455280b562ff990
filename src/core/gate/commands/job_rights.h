/* The judge's rules for what a job may have beyond a command's rights: a folder to write in, and a published port.
 * Both ask in every mode unless a grant covers them. */
#pragma once

#include "core/gate/judge.h"

struct judgement job_rights_judge_folder(const struct gate *gate, const struct effect *effect);
struct judgement job_rights_judge_port(const struct gate *gate, const struct effect *effect);
/* Grants the folders that the config names. */
void job_rights_load_grants(struct gate *gate);
/* Whether `name` lies strictly below `folder`. */
bool job_rights_is_below(const char *name, const char *folder);
