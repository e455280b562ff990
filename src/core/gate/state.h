/* What the gate holds during a run. Only this folder sees it. */
#pragma once

#include "core/base/map.h"
#include "core/decide/action_events.h"
#include "core/decide/audit/audit.h"
#include "core/decide/grants.h"
#include "core/decide/policy/paths.h"
#include "core/gate/agent.h"
#include "core/gate/files/tracked.h"
#include "core/gate/gate.h"
#include "core/gate/secrets.h"
#include "core/os/peer.h"
#include "core/store/endpoint.h"
#include "core/store/folders.h"
#include "core/store/journal.h"

struct action;

struct run {
    struct run *self; /* lets a getter lend a member of a run that its caller may not otherwise change */
    struct run_parts owners;
    struct events *events;
    struct actions *actions;
    struct budget *budget;
    char *output;

    const struct gate_parts *parts;
    const struct options *options;
    struct loop *loop;

    struct folders folders;
    struct config config;
    struct policy *policy;
    struct path_rules rules;
    struct gate_tracked tracked;
    struct secrets secrets;
    struct grants grants;
    enum mode mode;
    struct endpoint endpoint; /* `model` is NULL until one is chosen */

    char *run_id;
    struct signer *signer;
    struct audit *audit;
    struct journal *journal;
    bool journal_failing;

    struct workspace *workspace;
    const struct layout *layout;
    char *scratch;
    int scratch_lock;
    char *helpers; /* where no command can write */

    const char *stop_reason; /* set once the run is ending */
    bool failed;             /* `outcome.failure` says why */
    struct gate_outcome outcome;
};
