/* What holdfast-store answers. It has the gate's environment and options, keeps nothing between queries, and is trusted
 * as the gate is. Every query but `config` carries the config that the run loaded. docs/protocol.md has the fields. */
#pragma once

#include "core/os/service.h"
#include "core/proto/options.h"
#include "core/store/folders.h"

struct store_context {
    const struct options *options;
    struct folders folders;
    struct error unfound; /* why `folders` is empty, if it is. The query `config`, which comes first, then fails */
    struct service *service;
};

/* Each takes a struct store_context. */
extern const struct service_entry store_queries[];
