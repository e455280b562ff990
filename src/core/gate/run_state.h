/* The members of struct run. Only run.c, which has the getters, and startup.c, which fills and frees it, include
 * this. */
#pragma once

#include "core/gate/run.h"
#include "core/store/journal.h"

struct run {
    struct run *self; /* lets a getter lend a member of a run that its caller may not otherwise change */
    struct run_parts parts;
    struct loop *loop;
    const struct options *options;
    const struct strings *arguments; /* the options, as a worker's arguments */

    struct run_folders folders;
    struct run_config config;
    struct message config_reply; /* the store's, which owns what `config` points to */
    struct policy *policy;
    struct message policy_reply; /* the store's, from which the policy was made */
    struct view policy_files;    /* within that */
    struct secrets secrets;
    struct grants grants;
    enum mode mode;
    struct endpoint endpoint;

    char *id;
    const char *root;
    char *scratch;
    int scratch_lock;
    char *helpers; /* the folder of the worker programs; NULL until it is one that no command can write */

    struct events *events;
    struct actions *actions;
    struct budget *budget;
    struct signer *signer;
    struct audit *audit;
    struct journal *journal;
    bool journal_failing;
    struct run_outcome outcome;
};
