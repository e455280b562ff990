/* A SQLite database is one file and its companions, the log and the journal. SQLite applies whichever it finds beside
 * the file, so a view with the draft's file and the person's log would be neither's database. */
#pragma once

#include "core/base/view.h"

#include <sys/stat.h>

/* What follows a database's name in that of a companion. It ends with NULL. */
extern const char *const databases_endings[];
/* Those of the companions that hold data. */
extern const char *const databases_log_endings[];

/* The name of the database whose companion this would be; or an empty view. */
struct view databases_stem(const char *name);
/* That, or else the name itself. */
struct view databases_group(const char *name);
/* Whether the entry, whose status is given, is such a database. */
bool databases_is_one(int folder, const char *leaf, const struct stat *status);
/* The same without a status. */
bool databases_is_at(int folder, const char *leaf);
/* The same for a `name` beneath `root`, whose status it gives. */
bool databases_look(struct stat *status, int root, const char *name);
/* Whether a companion of the database `leaf` holds data, without which the file is not the whole database. */
bool databases_has_log(int folder, const char *leaf);
/* Whether `leaf` is such a database, or one of its companions. */
bool databases_is_logged(int folder, const char *leaf);
