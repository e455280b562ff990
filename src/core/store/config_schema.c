#include "core/store/config_schema.h"

#include "core/base/json_raw.h"
#include "core/base/json_text.h"
#include "core/base/strings.h"
#include "core/decide/policy/glob.h"
#include "core/proto/names.h"
#include "core/proto/price.h"
#include "core/proto/url.h"

enum shape {
    SHAPE_VERSION,
    SHAPE_STRING,
    SHAPE_STRINGS,
    SHAPE_NAMED_OBJECTS,
    SHAPE_OBJECT,
    SHAPE_COUNT,
    SHAPE_BOOLEAN,
    SHAPE_PRICE,
    SHAPE_SERVERS,
    SHAPE_PORTS
};

/* A table of these ends with a NULL name. */
struct key {
    const char *name;
    enum shape shape;
    bool required;
    bool (*check)(struct view text, struct error *err); /* of each string */
    const char *const *choices;                         /* for each string */
    const struct key *members;                          /* of the object, or of each named one */
    const char *excludes;                               /* a key that may not stand beside this one */
};

static bool check_url(struct view text, struct error *err)
{
    AUTO_URL struct url url = {0};
    return url_parse(&url, text, err);
}

static bool check_host(struct view text, struct error *err)
{
    struct host host;
    return host_parse(&host, text, err) || error_prefix(err, "expected HOST or HOST:PORT, with no scheme or path");
}

/* The value is not quoted, because the usual mistake is to put a secret here. */
static bool check_variable(struct view text, struct error *err)
{
    for (size_t i = 0; i < text.len; i++) {
        char byte = ascii_lower(text.data[i]);
        if (!(byte >= 'a' && byte <= 'z') && byte != '_' && !(i > 0 && byte >= '0' && byte <= '9'))
            return error_set(err, ERROR_USAGE, "give the name of an environment variable, with no $ and no value");
    }
    return true;
}

static bool check_absolute(struct view text, struct error *err)
{
    return view_starts(text, "/") || view_starts(text, "~/") ||
           error_set(err, ERROR_USAGE, "%.*s must start with / or ~/", VIEW_ARGS(text));
}

static bool check_pattern(struct view text, struct error *err)
{
    AUTO_GLOBS struct globs globs = {0};
    return globs_add(&globs, text, false, err);
}

static const struct key price_keys[] = {
    {.name = "input", .shape = SHAPE_PRICE, .required = true},
    {.name = "output", .shape = SHAPE_PRICE, .required = true},
    {.name = "cachedInput", .shape = SHAPE_PRICE},
    {.name = "cacheWrite", .shape = SHAPE_PRICE},
    {0},
};

static const struct key provider_keys[] = {
    {.name = "baseUrl", .shape = SHAPE_STRING, .check = check_url},
    {.name = "api", .shape = SHAPE_STRING, .choices = api_names},
    {.name = "model", .shape = SHAPE_STRING},
    {.name = "effort", .shape = SHAPE_STRING, .choices = effort_names},
    {.name = "thinking", .shape = SHAPE_STRING, .choices = (const char *const[]){"adaptive", "enabled", "none", NULL}},
    {.name = "keyHeader",
     .shape = SHAPE_STRING,
     .choices = (const char *const[]){"authorization", "x-api-key", "api-key", NULL}},
    {.name = "anthropicVersion",
     .shape = SHAPE_STRING,
     .choices = (const char *const[]){"2026-10-21", "2023-06-01", NULL}},
    {.name = "maxOutputTokens", .shape = SHAPE_COUNT},
    {.name = "contextWindow", .shape = SHAPE_COUNT},
    {.name = "prices", .shape = SHAPE_NAMED_OBJECTS, .members = price_keys},
    {.name = "keyVariable", .shape = SHAPE_STRING, .check = check_variable},
    {.name = "keyFile", .shape = SHAPE_STRING, .excludes = "keyVariable"},
    {0},
};

static const struct key undo_keys[] = {
    {.name = "maxBytes", .shape = SHAPE_COUNT},
    {.name = "days", .shape = SHAPE_COUNT},
    {0},
};

static const struct key timeout_keys[] = {
    {.name = "firstTokenSeconds", .shape = SHAPE_COUNT},
    {.name = "idleSeconds", .shape = SHAPE_COUNT},
    {0},
};

static const struct key top_keys[] = {
    {.name = "version", .shape = SHAPE_VERSION},
    {.name = "provider", .shape = SHAPE_STRING},
    {.name = "model", .shape = SHAPE_STRING},
    {.name = "effort", .shape = SHAPE_STRING, .choices = effort_names},
    {.name = "mode", .shape = SHAPE_STRING, .choices = mode_names},
    {.name = "theme", .shape = SHAPE_STRING},
    {.name = "providers", .shape = SHAPE_NAMED_OBJECTS, .members = provider_keys},
    {.name = "prices", .shape = SHAPE_NAMED_OBJECTS, .members = price_keys},
    {.name = "sandbox", .shape = SHAPE_STRING, .choices = (const char *const[]){"full", "direct", "reduced", NULL}},
    {.name = "readablePaths", .shape = SHAPE_STRINGS, .check = check_absolute},
    {.name = "hide", .shape = SHAPE_STRINGS, .check = check_pattern},
    {.name = "hosts", .shape = SHAPE_STRINGS, .check = check_host},
    {.name = "undo", .shape = SHAPE_OBJECT, .members = undo_keys},
    {.name = "timeouts", .shape = SHAPE_OBJECT, .members = timeout_keys},
    {.name = "jobFolders", .shape = SHAPE_STRINGS}, /* unused, but stored configs have it */
    {.name = "mcpServers", .shape = SHAPE_SERVERS},
    {.name = "mouse", .shape = SHAPE_BOOLEAN},
    {.name = "notify", .shape = SHAPE_STRING, .choices = (const char *const[]){"bell", "osc9", "off", NULL}},
    {.name = "publish", .shape = SHAPE_PORTS},
    {.name = "variables", .shape = SHAPE_STRINGS, .check = check_variable},
    {0},
};

/* The file being checked, and the part of it that an error is about. */
struct walk {
    struct view whole;
    struct view at;
    struct error *err;
};

static bool check_object(struct walk *walk, struct view object, const struct key *keys);

static bool schema_expect(struct walk *walk, struct view value, const char *opening, const char *what)
{
    walk->at = value;
    return view_starts(value, opening) || error_set(walk->err, ERROR_USAGE, "expected %s", what);
}

static bool check_choice(struct walk *walk, const char *text, const char *const *choices)
{
    if (name_index(choices, text) >= 0)
        return true;
    AUTO_BUF struct buf known = {0};
    for (size_t i = 0; choices[i]; i++)
        buf_format(&known, "%s%s", i ? ", " : "", choices[i]);
    return error_set(walk->err, ERROR_USAGE, "\"%s\" is not one of %s", text, buf_string(&known));
}

static bool check_string(struct walk *walk, struct view value, const struct key *key)
{
    AUTO_BUF struct buf text = {0};
    if (!schema_expect(walk, value, "\"", "a string in double quotes"))
        return false;
    if (!json_unquote(&text, value) || text.len == 0)
        return error_set(walk->err, ERROR_USAGE, "the string is empty");
    return (!key->choices || check_choice(walk, buf_string(&text), key->choices)) &&
           (!key->check || key->check(buf_view(&text), walk->err));
}

static bool check_strings(struct walk *walk, struct view list, const struct key *key)
{
    struct json_cursor cursor = json_cursor_of(list);
    for (struct view item; json_cursor_next(&cursor, NULL, &item);)
        if (!check_string(walk, item, key))
            return false;
    return true;
}

static bool check_ports(struct walk *walk, struct view list)
{
    struct json_cursor cursor = json_cursor_of(list);
    for (uint64_t port = 0; json_cursor_next(&cursor, NULL, &walk->at);)
        if (!view_to_number(walk->at, &port) || port == 0 || port > UINT16_MAX)
            return error_set(walk->err, ERROR_USAGE, "expected a port number from 1 to 65535, without quotes");
    return true;
}

static bool check_named_objects(struct walk *walk, struct view object, const struct key *key)
{
    struct json_cursor cursor = json_cursor_of(object);
    for (struct view name, value; json_cursor_next(&cursor, &name, &value);)
        if (!check_object(walk, value, key->members))
            return error_prefix(walk->err, "%.*s", VIEW_ARGS(name));
    return true;
}

static bool check_version(struct walk *walk, struct view value)
{
    uint64_t version = 0;
    walk->at = value;
    return (view_to_number(value, &version) && version == CONFIG_FORMAT) ||
           error_set(walk->err, ERROR_USAGE, "expected the number %d, the only format that this Holdfast reads",
                     CONFIG_FORMAT);
}

static bool check_count(struct walk *walk, struct view value)
{
    uint64_t count = 0;
    walk->at = value;
    return (view_to_number(value, &count) && count < UINT64_C(1) << 53) ||
           error_set(walk->err, ERROR_USAGE, "expected a whole number from 0 up, in digits alone");
}

static bool check_price(struct walk *walk, struct view value)
{
    AUTO_JSON cJSON *number = NULL;
    walk->at = value;
    return (json_parse(&number, value, NULL) && cJSON_IsNumber(number) && number->valuedouble >= 0 &&
            number->valuedouble <= PRICE_MAX) ||
           error_set(walk->err, ERROR_USAGE, "expected US dollars for a million tokens, as a number such as 2.5");
}

static bool check_value(struct walk *walk, struct view value, const struct key *key)
{
    switch (key->shape) {
    case SHAPE_VERSION:
        return check_version(walk, value);
    case SHAPE_STRING:
        return check_string(walk, value, key);
    case SHAPE_STRINGS:
        return schema_expect(walk, value, "[", "a list of strings") && check_strings(walk, value, key);
    case SHAPE_COUNT:
        return check_count(walk, value);
    case SHAPE_BOOLEAN:
        return view_is(value, "true") || schema_expect(walk, value, "false", "true or false, without quotes");
    case SHAPE_PRICE:
        return check_price(walk, value);
    case SHAPE_OBJECT:
        return check_object(walk, value, key->members);
    case SHAPE_PORTS:
        return schema_expect(walk, value, "[", "a list of port numbers") && check_ports(walk, value);
    case SHAPE_SERVERS: /* holdfast-mcp checks the entries */
        return schema_expect(walk, value, "{", "an object");
    case SHAPE_NAMED_OBJECTS:
        return schema_expect(walk, value, "{", "an object") && check_named_objects(walk, value, key);
    }
    return false;
}

static const struct key *find_key(struct walk *walk, struct view name, const struct key *keys)
{
    AUTO_BUF struct buf known = {0};
    walk->at = name;
    for (const struct key *key = keys; key->name; key++) {
        if (json_raw_is(name, key->name))
            return key;
        buf_format(&known, "%s%s", known.len ? ", " : "", key->name);
    }
    error_format(walk->err, ERROR_USAGE, "unknown key %.*s; the keys here are %s", VIEW_ARGS(name), buf_string(&known));
    return NULL;
}

static bool check_object(struct walk *walk, struct view object, const struct key *keys)
{
    if (!schema_expect(walk, object, "{", "an object"))
        return false;
    struct json_cursor cursor = json_cursor_of(object);
    for (struct view name, value; json_cursor_next(&cursor, &name, &value);) {
        const struct key *key = find_key(walk, name, keys);
        if (!key)
            return false;
        if (key->excludes && json_raw_member(object, key->excludes).len)
            return error_set(walk->err, ERROR_USAGE, "give %s or %s, not both", key->name, key->excludes);
        if (!check_value(walk, value, key))
            return error_prefix(walk->err, "%s", key->name);
    }
    walk->at = object;
    for (const struct key *key = keys; key->name; key++)
        if (key->required && !json_raw_member(object, key->name).len)
            return error_set(walk->err, ERROR_USAGE, "\"%s\" is missing", key->name);
    return true;
}

bool config_validate(struct view text, struct error *err)
{
    struct walk walk = {.whole = text, .at = text, .err = err};
    if (!json_validate(text, err))
        return false;
    /* The version comes first, since it explains every other complaint about a newer file. */
    struct view version = json_raw_member(view_trim(text), "version");
    bool valid = (!version.len || check_version(&walk, version) || error_prefix(err, "version")) &&
                 check_object(&walk, view_trim(text), top_keys);
    return valid || error_prefix(err, "line %zu", json_line_of(walk.whole, walk.at));
}
