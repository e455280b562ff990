#include "sandbox/tree/changes/change_orders.h"

#include "sandbox/tree/changes/commands.h"
#include "sandbox/tree/changes/edits.h"
#include "sandbox/tree/changes/landing.h"
#include "sandbox/tree/changes/salvage.h"
#include "sandbox/tree/undo/undo_recover.h"
#include "sandbox/tree/undo/undo_restore.h"

const struct service_entry changes_orders[] = {
    {"edit", edits_propose, false},         {"harvest", commands_serve_harvest, true},
    {"salvage", salvage_serve, false},      {"restore", undo_restore_serve, false},
    {"land", landing_serve, true},          {"observe", commands_serve_observe, true},
    {"recover", undo_recover_serve, false}, {0},
};
