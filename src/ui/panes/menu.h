/* Builds a menu for the picker: `title`, `empty`?, `verb`? (what Enter does) and `items`. Each item has `label`,
 * `detail`?, `note`? (shown while it is selected), and either `op`?, which choosing it sends, or a `title` and `items`
 * of its own. */
#pragma once

#include "core/proto/message.h"

/* `empty` is shown if there is no item, and may be NULL. */
NEVER_NULL cJSON *menu_new(const char *title, const char *empty);
/* Lends the new item. `menu` may itself be an item, which then opens as a menu. `detail` may be NULL. */
NEVER_NULL cJSON *menu_add(cJSON *menu, const char *label, const char *detail);
/* Gives the item an op, and lends that so that fields can be added. */
NEVER_NULL cJSON *menu_set_op(cJSON *item, const char *type);
