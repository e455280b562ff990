/* The stage that lets the git tools see a draft, which the confined tree worker cannot mount. It mounts the draft
 * read-only in namespaces of its own, and runs holdfast-git there with a part of the worker's rights.
 * sandbox/reader/git/view_order.h says what it is told. */
#pragma once

/* Returns the status for this process. */
int view_run(const char *helpers, const char *terms, const char *request);
