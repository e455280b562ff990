#include "sandbox/tree/workspace/git_config.h"

#include "core/base/encoding.h"

#include <ctype.h>
#include <string.h>

struct git_config git_config_of(struct view text)
{
    return (struct git_config){.rest = encoding_unmarked(text)};
}

void git_config_free(struct git_config *config)
{
    buf_free(&config->section);
    buf_free(&config->subsection);
    buf_free(&config->key);
    buf_free(&config->value);
}

/* The end of the text reads as a line end, and CR LF as one. */
static char git_config_take(struct git_config *config)
{
    if (view_starts(config->rest, "\r\n"))
        config->rest = view_from(config->rest, 1);
    if (!config->rest.len)
        return '\n';
    char byte = config->rest.data[0];
    config->rest = view_from(config->rest, 1);
    return byte;
}

static void git_config_skip_line(struct git_config *config, char last)
{
    while (last != '\n')
        last = git_config_take(config);
}

static void git_config_read_header(struct git_config *config)
{
    buf_truncate(&config->section, 0);
    buf_truncate(&config->subsection, 0);
    bool quoted = false;
    for (char byte; (byte = git_config_take(config)) != '\n' && (quoted || byte != ']');) {
        if (byte == '"') {
            quoted = !quoted;
            continue;
        }
        if (quoted && byte == '\\')
            byte = git_config_take(config);
        if (quoted)
            buf_append_byte(&config->subsection, byte);
        else if (!isspace((unsigned char)byte))
            buf_append_byte(&config->section, byte);
    }
}

static char git_config_unescape(char letter)
{
    switch (letter) {
    case 'n':
        return '\n';
    case 't':
        return '\t';
    case 'b':
        return '\b';
    default:
        return letter;
    }
}

static void git_config_read_value(struct git_config *config)
{
    struct buf *value = &config->value;
    bool quoted = false;
    size_t kept = 0; /* the length without the blanks at the end */
    char byte;
    while ((byte = git_config_take(config)) != '\n' && (quoted || (byte != '#' && byte != ';'))) {
        if (!quoted && isspace((unsigned char)byte)) {
            if (value->len)
                buf_append_byte(value, byte);
            continue;
        }
        if (byte == '"')
            quoted = !quoted;
        else if (byte != '\\')
            buf_append_byte(value, byte);
        else if ((byte = git_config_take(config)) != '\n')
            buf_append_byte(value, git_config_unescape(byte));
        kept = value->len;
    }
    git_config_skip_line(config, byte);
    buf_truncate(value, kept);
}

static bool git_config_read_setting(struct git_config *config, char byte)
{
    buf_truncate(&config->key, 0);
    buf_truncate(&config->value, 0);
    for (; isalnum((unsigned char)byte) || byte == '-'; byte = git_config_take(config))
        buf_append_byte(&config->key, byte);
    while (byte == ' ' || byte == '\t')
        byte = git_config_take(config);
    if (config->key.len && byte == '=')
        git_config_read_value(config);
    else if (byte == '\n')
        buf_append_string(&config->value, "true");
    else
        git_config_skip_line(config, byte);
    return config->key.len && (byte == '=' || byte == '\n');
}

bool git_config_next(struct git_config *config)
{
    while (config->rest.len) {
        char byte = git_config_take(config);
        if (byte == '[')
            git_config_read_header(config);
        else if (!isspace((unsigned char)byte) && git_config_read_setting(config, byte))
            return true;
    }
    return false;
}

bool git_config_is(const struct git_config *config, const char *section, const char *key)
{
    return !config->subsection.len && view_is_caseless(buf_view(&config->section), section) &&
           view_is_caseless(buf_view(&config->key), key);
}

bool git_config_is_include(const struct git_config *config)
{
    const char *section = config->subsection.len ? "includeIf" : "include";
    return config->value.len && view_is_caseless(buf_view(&config->section), section) &&
           view_is_caseless(buf_view(&config->key), "path");
}

void git_config_write(struct buf *out, const struct git_config *config)
{
    buf_format(out, "[%s]\n\t%s = \"", buf_string(&config->section), buf_string(&config->key));
    for (const char *at = buf_string(&config->value); *at; at++) {
        if (strchr("\"\\\n", *at))
            buf_append_byte(out, '\\');
        buf_append_byte(out, (char)(*at == '\n' ? 'n' : *at));
    }
    buf_append_string(out, "\"\n");
}

char *git_config_locate(struct view path, const char *home, struct view folder)
{
    if (view_starts(path, ":(optional)"))
        path = view_from(path, strlen(":(optional)"));
    if (view_starts(path, "~/"))
        return string_format("%s%.*s", home, VIEW_ARGS(view_from(path, 1)));
    if (view_starts(path, "/"))
        return view_copy(path);
    return string_format("%.*s/%.*s", VIEW_ARGS(folder), VIEW_ARGS(path));
}
