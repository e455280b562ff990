/* Sorts a stored conversation into what a resume needs: the agent's history, the latest events for the screen, and the
 * turns for undo. */
#pragma once

#include "ui/records/sessions.h"

/* Takes `report`, which is a `recall` or a `past`. It may wait for the reader. False ends the replay early. */
typedef bool replay_sender(void *context, cJSON *report, struct view body);

/* Reads all of it. `*weight` is about how many bytes its events would take to show. */
MUST_USE bool replay_check(size_t *weight, const struct folders *folders, const cJSON *index, struct error *err);

struct replay_request {
    const struct folders *folders;
    const cJSON *index;
    bool for_screen; /* otherwise no `past` is sent */
    size_t weight;
    replay_sender *send;
    void *context;
};

/* Fills `past` with `turns`, `spans`, `rewound`, `last_turn` and `updated_ms`. */
MUST_USE bool replay_run(cJSON *past, const struct replay_request *request, struct error *err);
