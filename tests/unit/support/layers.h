/* Policies for tests. */
#pragma once

#include "core/decide/policy/policy.h"
#include "core/store/policy/parse.h"
#include "support/check.h"

#define AUTO_POLICY CLEANUP(policy_free_variable)

static inline void policy_free_variable(struct policy **policy)
{
    policy_free(*policy);
}

/* `text` is JSON with ' in place of ". */
static inline void layer_add(struct policy *policy, const char *name, const char *base, const char *text)
{
    AUTO_BUF struct buf json = {0};
    for (; *text; text++)
        buf_append_byte(&json, (char)(*text == '\'' ? '"' : *text));
    struct error err = {0};
    assert_ok(policy_add_layer(policy, &(struct layer_source){name, "p.json", base, buf_view(&json)}, &err), &err);
}

static inline struct policy *policy_of(const char *text)
{
    struct policy *policy = policy_new();
    layer_add(policy, "user", "", text);
    return policy;
}
