/* A scratch workspace for tests of the file backend: TOP/work is the workspace, and TOP/outside is not in it. */
#pragma once

#include "core/decide/policy/paths.h"
#include "sandbox/tree/workspace/roots.h"
#include "support/check.h"

struct site {
    char *top;
    char *work;
    struct workspace *workspace;
    struct policy *policy; /* denies secrets/ */
    struct path_rules rules;
    struct error err;
};

int site_set_up(void **state);
int site_tear_down(void **state);
#define SITE_TEST(name) cmocka_unit_test_setup_teardown(name, site_set_up, site_tear_down)

/* Runs a shell script in the workspace's folder, and fails the test unless it succeeds. */
void site_run(const struct site *site, const char *script);
/* Opens the workspace again, from `folder` below TOP. */
const struct layout *site_reopen(struct site *site, const char *folder);
/* Does not follow a last link. */
struct place site_place(struct site *site, const char *path);
