#include "ui/evidence/inventory.h"

#include "core/base/digest.h"
#include "core/os/file.h"
#include "helpers.h"
#include "libraries.h"

#include <mbedtls/version.h>

static const char *const helpers[] = {HOLDFAST_HELPERS};

static bool set_hash(cJSON *item, const char *path, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    if (!file_read(&bytes, path, MIB(256), err))
        return false;
    json_set_string(item, "sha256", digest_of(buf_view(&bytes)).hex);
    return true;
}

static void describe_libraries(cJSON *list)
{
    struct view rest = VIEW(HOLDFAST_LIBRARIES "mbedtls=" MBEDTLS_VERSION_STRING);
    for (struct view version, name; view_split(&rest, ',', &version) && view_split(&version, '=', &name);) {
        cJSON *library = json_set(list, NULL, json_new_object());
        json_set_view(library, "name", name);
        json_set_view(library, "version", version);
    }
}

bool inventory_describe(cJSON *program, const struct folders *folders, struct error *err)
{
    AUTO_FREE char *own = program_path();
    json_set_string(program, "version", HOLDFAST_VERSION);
    if (!own)
        return error_set(err, ERROR_FAILED, "cannot find the running program");
    if (!set_hash(program, own, err))
        return false;
    cJSON *list = json_set(program, "helpers", json_new_array());
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        AUTO_FREE char *path = string_format("%s/%s", folders->helpers, helpers[i]);
        cJSON *helper = json_set(list, NULL, json_new_object());
        json_set_string(helper, "name", helpers[i]);
        /* One that is missing is listed without a digest. */
        if (!set_hash(helper, path, err) && err->kind != ERROR_NOT_FOUND)
            return false;
    }
    describe_libraries(json_set(program, "libraries", json_new_array()));
    return true;
}
