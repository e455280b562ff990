/* The findings of `provider_http` and `mcp`, from two scratch gates: one whose policy's network is `on`, and one where
 * it is `endpoint-only`. */
#pragma once

#include "ui/probe/scratch_gate.h"

/* `network` is that of the person's policy. Under `off` there is nothing to say of the provider. */
void egress_judge(cJSON *findings, enum network network, const struct sightings *on,
                  const struct sightings *endpoint_only);
