/* `holdfast drafts`, and its `diff`, `land` and `drop`: the ops that each sends, and its answer to the gate's request.
 * Each first asks for the list of drafts, and chooses one from that. */
#pragma once

#include "core/proto/message.h"
#include "core/proto/options.h"

/* Zero is valid. */
struct drafts_errand {
    const struct options *options;
    struct strings only; /* absolute until the workspace is known, and names in it from then on */
    struct strings with;
    cJSON *chosen; /* its entry in the list; NULL until that has come */
};

#define AUTO_DRAFTS_ERRAND CLEANUP(drafts_free)

void drafts_free(struct drafts_errand *errand);
/* Finds the paths that the options name, so it must come before the process is confined. */
MUST_USE bool drafts_prepare(struct drafts_errand *errand, const struct options *options, struct error *err);
/* Each of these gives a new op, which is `fail` if the command cannot go on. `root` is the workspace's path. */
NEVER_NULL cJSON *drafts_begin(struct drafts_errand *errand, const char *root);
/* `list` is a `draft_list`. `gate` is its socket, and is watched while the person is asked. */
NEVER_NULL cJSON *drafts_go_on(struct drafts_errand *errand, const cJSON *list, int gate);
/* The answer that --yes gives to the request to land. */
NEVER_NULL cJSON *drafts_answer_yes(const struct drafts_errand *errand, const cJSON *request);
