/* Fetches an endpoint's list of models. Each page is an action, judged and recorded like a model request. The pages are
 * hostile bytes, so holdfast-catalog reads them, and the gate takes from it only a few bounded figures. */
#pragma once

#include "core/gate/run.h"
#include "core/gate/worker.h"

/* The owner fills in the first group of members, and zeroes the rest. */
struct model_list {
    struct run *run;
    struct endpoint endpoint; /* it needs no model */
    char *model;              /* the one that the summary is about, or NULL */
    /* Once, perhaps from within model_list_fetch. The summary is the reply to `summarise` (docs/protocol.md), and NULL
     * after a failure. */
    void (*done)(struct model_list *list, struct message *summary, const struct error *failure);

    struct worker *worker;
    cJSON *forbidden_by; /* for each model so far, the layer of policy that forbids it, or "" */
    int pages;
    int status;
    struct buf page;
};

void model_list_fetch(struct model_list *list);
/* Not while the action for a page is under way. */
void model_list_free(struct model_list *list);
/* Fills in what the config left open from the summary's `entry`, which may be NULL. */
void model_list_teach(struct endpoint *endpoint, const cJSON *entry);
