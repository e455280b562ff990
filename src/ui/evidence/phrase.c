#include "ui/evidence/phrase.h"

#include "ui/evidence/logged_decision.h"

#include <inttypes.h>

enum { MAX_PHRASED_EFFECTS = 3, MAX_PHRASED_RULINGS = 6 };

void phrase_write_kept(struct buf *out, const cJSON *value)
{
    const char *text = cJSON_IsString(value) ? value->valuestring : json_string(value, "text");
    if (text)
        buf_append_string(out, text);
    else if (cJSON_IsNumber(value))
        json_write(out, value);
    else if (value)
        buf_format(out, "(%" PRId64 " bytes, digest %.12s)", json_integer(value, "bytes", 0),
                   json_text(value, "digest"));
}

void phrase_write_subject(struct buf *out, const cJSON *item)
{
    if (json_get(item, "path")) {
        phrase_write_kept(out, json_get(item, "path"));
    } else if (json_get(item, "command")) {
        phrase_write_kept(out, json_get(item, "command"));
    } else if (json_get(item, "host")) {
        buf_append_string(out, json_text(item, "host"));
        if (json_get(item, "port"))
            buf_format(out, ":%" PRId64, json_integer(item, "port", 0));
    } else {
        phrase_write_kept(out, json_get(item, "tool"));
        if (json_get(item, "server"))
            buf_format(out, "%s%s", json_get(item, "tool") ? " of " : "", json_text(item, "server"));
    }
}

char *phrase_of(const cJSON *item)
{
    AUTO_BUF struct buf text = {0};
    buf_format(&text, "%s %s", json_text(item, "kind"), json_true(item, "below") ? "below " : "");
    phrase_write_subject(&text, item);
    buf_append_string(&text, json_true(item, "drafted") ? " in the draft" : "");
    return view_copy(view_trim(buf_view(&text)));
}

char *phrase_of_effects(const cJSON *effects)
{
    AUTO_BUF struct buf text = {0};
    size_t count = 0;
    for (const cJSON *effect = effects ? effects->child : NULL; effect; effect = effect->next)
        if (count++ < MAX_PHRASED_EFFECTS) {
            AUTO_FREE char *phrase = phrase_of(effect);
            buf_format(&text, "%s%s", text.len ? ", " : "", phrase);
        }
    if (count > MAX_PHRASED_EFFECTS)
        buf_format(&text, " and %zu more", count - MAX_PHRASED_EFFECTS);
    return buf_take(&text);
}

char *phrase_of_rulings(const cJSON *decision)
{
    AUTO_STRINGS struct strings rulings = {0};
    size_t counts[MAX_PHRASED_RULINGS + 1] = {0};
    struct ruled_effect each = logged_decision_first_effect(decision);
    for (; each.effect; each = logged_decision_next_effect(each)) {
        AUTO_FREE char *words = string_format("%s by %s, %s", json_text(each.ruling, "verdict"),
                                              json_text(each.ruling, "rule"), json_text(each.ruling, "layer"));
        size_t at = 0;
        while (at < rulings.count && !string_equal(rulings.items[at], words))
            at++;
        if (at == rulings.count && at < MAX_PHRASED_RULINGS)
            strings_add(&rulings, words);
        counts[at]++;
    }
    if (rulings.count <= 1)
        return string_format("%s, %s", json_text(decision, "rule"), json_text(decision, "layer"));
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < rulings.count; i++)
        buf_format(&text, "%s%zu: %s", i > 0 ? "; " : "", counts[i], rulings.items[i]);
    if (counts[MAX_PHRASED_RULINGS])
        buf_format(&text, "; %zu by other rules", counts[MAX_PHRASED_RULINGS]);
    return buf_take(&text);
}

char *phrase_of_fields(const cJSON *record, const char *names)
{
    AUTO_BUF struct buf text = {0};
    struct view rest = view_of(names);
    for (struct view piece; view_split(&rest, ' ', &piece);) {
        AUTO_FREE char *name = view_copy(piece);
        if (text.len && json_get(record, name))
            buf_append_string(&text, ", ");
        phrase_write_kept(&text, json_get(record, name));
    }
    return buf_take(&text);
}
