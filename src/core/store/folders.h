/* Where Holdfast keeps things. All paths are absolute. */
#pragma once

#include "core/base/strings.h"

struct folders {
    char *home;
    char *config;   /* $XDG_CONFIG_HOME/holdfast */
    char *state;    /* $XDG_STATE_HOME/holdfast */
    char *audit;    /* below state */
    char *journal;  /* below state */
    char *salts;    /* below state: for each run, the salt of its audit log's digests */
    char *undo;     /* below state: for each workspace, the undo log and old file contents */
    char *drafts;   /* below state: for each workspace, a folder for each draft */
    char *landings; /* below state: the journals of landings under way */
    char *staging;  /* below state: the spare names of those landings */
    char *made;     /* below state: for each workspace, the record of build output; the name carries the version */
    char *scratch;  /* below state: one folder for each live run */
    char *sockets;  /* below state: one for each live run */
    char *caches;   /* below state: one folder for each workspace */
    char *helpers;  /* libexec/holdfast, found from the running program */
    char *data;     /* share/holdfast, likewise */
};

/* Reads the environment and creates nothing. */
MUST_USE bool folders_find(struct folders *folders, struct error *err);
void folders_free(struct folders *folders);
