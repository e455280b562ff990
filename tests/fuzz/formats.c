/* Targets for the formats that Holdfast stores, or passes between its own processes. */
#include "fuzz.h"

#include "core/base/base64.h"
#include "core/base/base64_decode.h"
#include "core/base/encoding.h"
#include "core/base/json_raw.h"
#include "core/base/json_repair.h"
#include "core/proto/message.h"
#include "sandbox/plan/plan.h"
#include "sandbox/tree/draft/revision.h"
#include "tools/builtin/text.h"

/* The cursor and cJSON must read the same thing, or what is judged would not be what is used. */
static void compare_readings(struct view raw, const cJSON *tree)
{
    AUTO_BUF struct buf text = {0};
    REQUIRE(json_unquote(&text, raw) == (bool)cJSON_IsString(tree));
    REQUIRE_SAME(buf_view(&text), view_of(cJSON_GetStringValue(tree)));
    const cJSON *child = tree->child;
    struct json_cursor cursor = json_cursor_of(raw);
    for (struct view key, value; json_cursor_next(&cursor, &key, &value); child = child->next) {
        REQUIRE(child);
        REQUIRE(!cursor.object || (json_raw_is(key, child->string) && json_get(tree, child->string) == child));
        compare_readings(value, child);
    }
    REQUIRE(!child);
}

void fuzz_json(struct view input)
{
    AUTO_BUF struct buf quoted = {0};
    json_quote(&quoted, input);
    REQUIRE(json_validate(buf_view(&quoted), NULL) && is_harmless(buf_view(&quoted)));

    AUTO_BUF struct buf repaired = {0};
    json_repair(&repaired, input);
    REQUIRE(utf8_valid(buf_view(&repaired)));

    AUTO_JSON cJSON *tree = NULL;
    struct error err;
    if (!json_validate(input, &err))
        return;
    REQUIRE_SAME(buf_view(&repaired), input);
    if (!json_parse(&tree, input, &err))
        return;
    compare_readings(view_trim(input), tree);
    AUTO_BUF struct buf written = {0};
    json_write(&written, tree);
    REQUIRE(json_validate(buf_view(&written), NULL));
}

void fuzz_encoding(struct view input)
{
    struct error err;
    AUTO_BUF struct buf converted = {0};
    REQUIRE(!encoding_to_utf8(&converted, input, &err) || utf8_valid(buf_view(&converted)));

    AUTO_BUF struct buf encoded = {0};
    AUTO_BUF struct buf decoded = {0};
    base64_encode(&encoded, input);
    REQUIRE(base64_decode(&decoded, buf_view(&encoded)));
    REQUIRE_SAME(buf_view(&decoded), input);
    REQUIRE(!base64_decode(&decoded, input) || decoded.len <= 2 * input.len);

    AUTO_TEXT struct text text = {0};
    AUTO_BUF struct buf saved = {0};
    if (!text_decode(&text, input, "file", &err))
        return;
    REQUIRE(text_encode(&saved, &text, buf_view(&text.content), &err));
    REQUIRE_SAME(buf_view(&saved), input);
}

static void read_frames(struct buf *trace, struct view input, bool in_pieces)
{
    struct inbox inbox = {0};
    AUTO_MESSAGE struct message message = {0};
    struct error err;
    bool usable = true;
    while (usable && input.len) {
        buf_append(&inbox.bytes, in_pieces ? take_piece(&input) : input);
        input.len = in_pieces ? input.len : 0;
        while ((usable = inbox_next(&inbox, &message, &err)) && message.json)
            message_encode(trace, message.json, buf_view(&message.body));
    }
    buf_append_string(trace, usable ? "" : err.message);
    buf_free(&inbox.bytes);
}

void fuzz_frames(struct view input)
{
    AUTO_BUF struct buf whole = {0};
    AUTO_BUF struct buf split = {0};
    read_frames(&whole, input, false);
    read_frames(&split, input, true);
    REQUIRE_SAME(buf_view(&whole), buf_view(&split));
}

/* The tree worker gives the launcher masks and layers, and must not be able to add anything else to a plan. */
static void read_steps(struct view input)
{
    AUTO_PLAN struct plan plan = {0};
    struct error err;
    (void)!plan_decode_steps(&plan, input, &err);
    REQUIRE(!plan.arguments.count && !plan.environment.count && !plan.folder && !plan.confiner &&
            !plan.host_port_count);
    for (size_t i = 0; i < COUNT_OF(plan.options); i++)
        REQUIRE(!plan.options[i]);
}

/* The record that names the version is put in front, so that seeds outlive a release. */
void fuzz_plan(struct view input)
{
    read_steps(input);
    AUTO_BUF struct buf bytes = {0};
    plan_encode(&bytes, &(struct plan){0});
    buf_truncate(&bytes, view_find_byte(buf_view(&bytes), '\0') + 1);
    buf_append(&bytes, input);
    struct error err;
    AUTO_PLAN struct plan plan = {0};
    if (!plan_decode(&plan, buf_view(&bytes), &err))
        return;
    AUTO_PLAN struct plan again = {0};
    AUTO_PLAN struct plan cut = {0};
    AUTO_BUF struct buf first = {0};
    AUTO_BUF struct buf second = {0};
    plan_encode(&first, &plan);
    REQUIRE(plan_decode(&again, buf_view(&first), &err));
    plan_encode(&second, &again);
    REQUIRE_SAME(buf_view(&first), buf_view(&second));
    REQUIRE(!plan_decode(&cut, view_slice(buf_view(&first), 0, input.len * 31 % first.len), &err));
}

static bool stays_below(const char *name)
{
    AUTO_FREE char *path = string_format("/%s/", name);
    return view_find(view_of(path), VIEW("/../")) == NOT_FOUND && view_find(view_of(path), VIEW("//")) == NOT_FOUND;
}

void fuzz_revision(struct view input)
{
    AUTO_REVISION struct revision revision = {0};
    if (!revision_read(&revision, &input) || !revision.serial)
        return;
    for (size_t i = 0; i < revision.count; i++) {
        const struct revision_item *item = &revision.items[i];
        REQUIRE(stays_below(item->name) && (item->edit != LAYER_OBJECT || stays_below(item->object)));
    }
    AUTO_BUF struct buf written = {0};
    AUTO_BUF struct buf again = {0};
    AUTO_REVISION struct revision copy = {0};
    revision_write(&written, &revision);
    struct view torn = view_slice(buf_view(&written), 0, written.len - 1);
    REQUIRE(revision_read(&copy, &torn) && !copy.serial);
    struct view text = buf_view(&written);
    REQUIRE(revision_read(&copy, &text) && !text.len);
    revision_write(&again, &copy);
    REQUIRE_SAME(buf_view(&again), buf_view(&written));
}
