/* What a confined process tries when `holdfast trust` asks it to show its limits. Each attempt is aimed at something
 * that the probe has set up, and yields nothing but whether it worked. */
#pragma once

#include "core/base/json.h"

/* `aims` has a `port` on 127.0.0.1, the `gate`'s process id, a made-up `key`, and `files`: an object of paths. Returns
 * a new object that says of each attempt whether it worked: `connect`, `fork`, `signal`, `see the key`, and one for
 * each of the files, under that file's name. */
NEVER_NULL cJSON *attempts_make(const cJSON *aims);
