#include "core/base/base64.h"
#include "support/layers.h"
#include "ui/evidence/kept_policy.h"

/* The kept copy of one layer with these bytes, as release 0.1.0 wrote it. */
static bool restore(struct policy *policy, struct view bytes, struct error *err)
{
    const struct digest digest = digest_of(bytes);
    AUTO_BUF struct buf encoded = {0};
    AUTO_BUF struct buf hashed = {0};
    base64_encode(&encoded, bytes);
    buf_format(&hashed, "user%c%c%s\n", 0, 0, digest.hex);
    AUTO_JSON cJSON *entry = json_new_object();
    json_set_integer(entry, "format", 1);
    cJSON *layers = json_set(entry, "layers", json_new_array());
    cJSON *layer = json_set(layers, NULL, json_new_object());
    json_set_string(layer, "name", "user");
    json_set_string(layer, "path", "policy.json");
    json_set_string(layer, "sha256", digest.hex);
    json_set_string(layer, "base64", buf_string(&encoded));
    return policy_archive_restore(policy, entry, layers, digest_of(buf_view(&hashed)).hex, err);
}

static void a_layer_kept_in_utf16_without_a_mark_has_its_rules_and_its_hash(void **state)
{
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        AUTO_BUF struct buf bytes = {0};
        for (const char *at = "{\"tools\":{\"deny\":[\"shell\"]}}"; *at; at++)
            buf_format(&bytes, "%c%c", big_endian ? 0 : *at, big_endian ? *at : 0);
        AUTO_POLICY struct policy *policy = policy_new();
        struct error err = {0};
        struct ruling why;
        assert_ok(restore(policy, buf_view(&bytes), &err), &err);
        assert_false(policy_permits_tool(policy, "shell", &why));
        assert_true(policy_permits_tool(policy, "read_file", &why));
        assert_false(policy_add_layer(policy, &(struct layer_source){"user", "p.json", "", buf_view(&bytes)}, &err));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layer_kept_in_utf16_without_a_mark_has_its_rules_and_its_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
