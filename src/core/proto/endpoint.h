/* A model endpoint, with its key. Only the gate and holdfast-store hold one of these. */
#pragma once

#include "core/proto/effect.h"
#include "core/proto/names.h"
#include "core/proto/price.h"

struct endpoint {
    char *provider;   /* a built-in provider's name, a profile's, or "custom" for --base-url */
    bool built_in;    /* `provider` is a built-in one, at its own origin */
    bool deployments; /* its list of models does not have the names that requests use */
    char *model;
    enum api api;
    char *effort;           /* one of effort_names, or NULL */
    char *thinking;         /* as in tools/agent/wire.h, or NULL */
    int64_t max_output;     /* tokens; 0 if not set */
    int64_t context_window; /* tokens; 0 if unknown */
    struct price price;     /* of `model` */
    cJSON *prices;          /* the config's, by model */
    char *warning;          /* for the person, or NULL */
    char *list_target;      /* the path and query of its list of models */
    struct url url;         /* where model requests go */
    struct buf key;         /* empty if there is none */
    struct strings headers; /* for its origin alone: the key's, and any that the API requires */
};

/* From what endpoint_encode wrote. Free it either way. */
MUST_USE bool endpoint_decode(struct endpoint *endpoint, const cJSON *json, struct error *err);
/* What the judge needs to know of it. It borrows from the endpoint. */
struct model_site endpoint_site(const struct endpoint *endpoint);
/* Wipes the key. */
void endpoint_free(struct endpoint *endpoint);
