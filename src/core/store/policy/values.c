#include "core/store/policy/values.h"

#include "core/decide/policy/compose.h"
#include "core/decide/policy/layer.h"
#include "core/decide/policy/sink.h"

#include <string.h>

/* Exact as a double, and as minutes it still fits 64 bits of milliseconds. */
#define LARGEST_LIMIT 1e12

/* Through cJSON, because strtod follows the locale. 0 if it cannot be read. */
static double number_of(const char *text)
{
    AUTO_JSON cJSON *number = cJSON_Parse(text);
    return cJSON_IsNumber(number) ? number->valuedouble : 0;
}

bool store_version(void *field, const char *text, struct error *err)
{
    (void)field;
    return number_of(text) == 1 ||
           error_set(err, ERROR_INVALID, "this Holdfast reads version 1, not %.40s; is an upgrade needed?", text);
}

bool store_mode(void *field, const char *text, struct error *err)
{
    static const struct {
        const char *name;
        unsigned modes;
    } aliases[] = {
        {"chat", 1U << MODE_PLAN},
        {"cowork", 1U << MODE_ASK},
        {"code", 1U << MODE_REVIEW | 1U << MODE_DRAFT | 1U << MODE_AUTO},
        {"dvalin", 0},
    };
    unsigned *modes = field;
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (string_equal(text, aliases[i].name)) {
            *modes |= aliases[i].modes;
            return true;
        }
    }
    int mode = name_index(mode_names, text);
    if (mode < 0)
        return error_set(err, ERROR_INVALID, "unknown mode \"%.100s\"; use plan, ask, review, draft or auto", text);
    *modes |= 1U << mode;
    return true;
}

/* The position of `text` in `names`, or -1 and an error that lists them. */
static int values_choose(const char *const *names, const char *text, struct error *err)
{
    int index = name_index(names, text);
    if (index >= 0)
        return index;
    AUTO_BUF struct buf known = {0};
    for (size_t i = 0; names[i]; i++)
        buf_format(&known, "%s%s", !i ? "" : names[i + 1] ? ", " : " or ", names[i]);
    error_format(err, ERROR_INVALID, "unknown value \"%.100s\"; use %s", text, buf_string(&known));
    return -1;
}

bool store_network(void *field, const char *text, struct error *err)
{
    int index = values_choose(network_names, text, err);
    if (index >= 0)
        *(enum network *)field = (enum network)index;
    return index >= 0;
}

bool store_tier(void *field, const char *text, struct error *err)
{
    int index = values_choose(sandbox_tier_names, text, err);
    if (index >= 0)
        *(enum sandbox_tier *)field = (enum sandbox_tier)index;
    return index >= 0;
}

bool store_permission_mode(void *field, const char *text, struct error *err)
{
    static const char *const names[] = {"plan", "draft", "auto", "bypass", NULL};
    int index = values_choose(names, text, err);
    if (index >= 0)
        *(enum mode *)field = index == 0 ? MODE_PLAN : index == 1 ? MODE_DRAFT : MODE_AUTO;
    return index >= 0;
}

bool store_detail(void *field, const char *text, struct error *err)
{
    static const char *const names[] = {"minimal", "full", NULL};
    int index = values_choose(names, text, err);
    if (index >= 0)
        *(bool *)field = index == 1;
    return index >= 0;
}

bool store_sink_type(void *field, const char *text, struct error *err)
{
    int index = values_choose(sink_type_names, text, err);
    if (index >= 0)
        *(enum sink_type *)field = (enum sink_type)index;
    return index >= 0;
}

bool store_boolean(void *field, const char *text, struct error *err)
{
    (void)err;
    *(bool *)field = string_equal(text, "true");
    return true;
}

bool store_tool(void *field, const char *text, struct error *err)
{
    const char *rest = text + strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.*");
    if (!*text || *rest)
        return error_set(err, ERROR_INVALID, "\"%.100s\" is no tool name; use letters, digits, _, -, . and *", text);
    strings_add(field, text);
    return true;
}

bool store_expression(void *field, const char *text, struct error *err)
{
    return expressions_add(field, text, err);
}

static bool add_glob(struct globs *globs, const char *text, bool anchored, struct error *err)
{
    AUTO_BUF struct buf pattern = {0};
    compose_path(&pattern, text);
    return globs_add(globs, buf_view(&pattern), anchored, err);
}

bool store_glob(void *field, const char *text, struct error *err)
{
    return add_glob(field, text, false, err);
}

bool store_anchored_glob(void *field, const char *text, struct error *err)
{
    return add_glob(field, text, true, err);
}

bool store_name(void *field, const char *text, struct error *err)
{
    if (!*text)
        return error_set(err, ERROR_INVALID, "a name may not be empty");
    strings_add(field, text);
    return true;
}

bool store_string(void *field, const char *text, struct error *err)
{
    (void)err;
    string_replace(field, text);
    return true;
}

bool store_provider(void *field, const char *text, struct error *err)
{
    if (!strpbrk(text, ":/"))
        return store_name(field, text, err);
    AUTO_URL struct url url = {0};
    if (!url_parse(&url, view_of(text), err))
        return false;
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, &url);
    if (!string_equal(url.target, "/") || strchr(text, '#'))
        return error_set(err, ERROR_INVALID, "an origin has no path; write %s", buf_string(&origin));
    strings_add(field, buf_string(&origin));
    return true;
}

bool store_host(void *field, const char *text, struct error *err)
{
    return host_patterns_add(field, text, err);
}

bool store_amount(void *field, const char *text, struct error *err)
{
    double amount = number_of(text);
    if (!(amount > 0 && amount <= LARGEST_LIMIT))
        return error_set(err, ERROR_INVALID, "must be above 0 and at most %.0f; leave it out for no limit",
                         LARGEST_LIMIT);
    *(double *)field = amount;
    return true;
}

bool store_count(void *field, const char *text, struct error *err)
{
    const double *count = field;
    return store_amount(field, text, err) &&
           (*count == (double)(int64_t)*count || error_set(err, ERROR_INVALID, "must be a whole number"));
}
