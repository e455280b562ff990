/* The probe of provider HTTP. A scratch gate, whose model endpoint is a listener of its own, sends a request through
 * the real judge and the real client, and the listener redirects it to a second one. Under the run's `network` setting
 * it must not arrive. The control grants that host: then it must arrive, and without the key.
 * The scratch gate has its own log and a made-up key, so the run's records and counts are untouched. */
#pragma once

#include "core/gate/state.h"

/* Holds `gate->probing.provider` until just before `done`, which is never called from within this. */
void provider_probe_start(struct run *run, probes_done *done, void *context);
/* Calls no `done`. */
void provider_probe_cancel(struct run *run);
