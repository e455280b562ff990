#include "ui/evidence/page.h"

#include "core/base/base64.h"
#include "core/base/digest.h"
#include "core/base/escape.h"
#include "core/base/hex.h"

#include <string.h>

/* A cell wider than this pushes the rest of its own line along, and no other. */
enum { MAX_PADDED_WIDTH = 48, MAX_UNBROKEN_BYTES = 25 };

static const char html_head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'sha256-%s'; "
    "base-uri 'none'; form-action 'none'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>%s</style>\n<title>";

static const char style[] =
    ":root{color-scheme:light dark}"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:76rem;margin:2rem auto;padding:0 1rem}"
    "h2{margin-top:2rem;border-bottom:2px solid #8886}h3{margin-bottom:.4rem}"
    "table{border-collapse:collapse;width:100%;font-size:14px}"
    "th,td{text-align:left;vertical-align:top;padding:.25rem .6rem;border-bottom:1px solid #8884}"
    "td,dd,p,h1,h2{overflow-wrap:anywhere;unicode-bidi:isolate}th,.short{white-space:nowrap}"
    "nav{display:flex;flex-wrap:wrap;gap:.3rem 1.2rem;padding:.7rem 1rem;background:#8882}"
    "pre{white-space:pre-wrap;overflow-wrap:anywhere;padding:.6rem;background:#8882}"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:.1rem 1.2rem}dt{font-weight:600}dd{margin:0}"
    ".good,.bad{padding:.7rem 1rem;border-left:5px solid;font-weight:600}"
    ".good{border-color:#2a7;background:#2a72}.bad{border-color:#d33}.bad,.alert{background:#d332}";

void page_free(struct page *page)
{
    buf_free(&page->out);
    buf_free(&page->links);
}

static void add_text(struct page *page, struct view text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    AUTO_BUF struct buf visible = {0};
    utf8_escape(&visible, text, ESCAPE_LINE);
    for (size_t i = 0; i < visible.len; i++) {
        const char *found = page->html ? memchr(special, visible.data[i], COUNT_OF(entities)) : NULL;
        if (found)
            buf_append_string(&page->out, entities[found - special]);
        else
            buf_append_byte(&page->out, visible.data[i]);
    }
}

static void add_markup(struct page *page, const char *html, const char *plain)
{
    buf_append_string(&page->out, page->html ? html : plain);
}

/* The policy names the style by its hash, so that no other could apply. */
static void hash_style(struct buf *out)
{
    const struct digest digest = digest_of(view_of(style));
    char bytes[DIGEST_BYTES];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(hex_digit(digest.hex[2 * i]) * 16 + hex_digit(digest.hex[2 * i + 1]));
    base64_encode(out, (struct view){bytes, sizeof bytes});
}

void page_begin(struct page *page, const char *title)
{
    if (page->html) {
        AUTO_BUF struct buf hash = {0};
        hash_style(&hash);
        buf_format(&page->out, html_head, buf_string(&hash), style);
        add_text(page, view_of(title));
    }
    add_markup(page, "</title>\n</head>\n<body>\n<h1>", "");
    add_text(page, view_of(title));
    add_markup(page, "</h1>\n", "\n");
}

void page_end(struct page *page)
{
    add_markup(page, "</body>\n</html>\n", "");
    if (!page->html || !page->contents_at)
        return;
    AUTO_BUF struct buf rest = {0};
    buf_append(&rest, view_from(buf_view(&page->out), page->contents_at));
    buf_truncate(&page->out, page->contents_at);
    buf_format(&page->out, "<nav>\n%s</nav>\n", buf_string(&page->links));
    buf_append(&page->out, buf_view(&rest));
}

void page_contents(struct page *page)
{
    page->contents_at = page->out.len;
}

void page_heading(struct page *page, int level, const char *title)
{
    bool linked = page->html && level == 2;
    if (linked)
        buf_format(&page->out, "<h2 id=\"part-%zu\">", ++page->headings);
    else
        add_markup(page, "<h3>", "\n");
    size_t start = page->out.len;
    add_text(page, view_of(title));
    if (linked)
        buf_format(&page->links, "<a href=\"#part-%zu\">%s</a>\n", page->headings, buf_string(&page->out) + start);
    add_markup(page, level == 2 ? "</h2>\n" : "</h3>\n", "\n");
}

void page_paragraph(struct page *page, const char *text)
{
    add_markup(page, "<p>", "  ");
    add_text(page, view_of(text));
    add_markup(page, "</p>\n", "\n");
}

void page_listing(struct page *page, const char *text)
{
    struct view rest = view_of(text);
    add_markup(page, "<pre>", "");
    for (struct view line; view_split(&rest, '\n', &line);) {
        add_markup(page, "", "    ");
        add_text(page, view_slice(line, 0, line.len - view_ends(line, "\r")));
        buf_append_byte(&page->out, '\n');
    }
    add_markup(page, "</pre>\n", "");
}

void page_verdict(struct page *page, bool good, const char *text)
{
    add_markup(page, good ? "<p class=\"good\">" : "<p class=\"bad\">", "");
    add_text(page, view_of(text));
    add_markup(page, "</p>\n", "\n");
}

static void write_value(struct buf *out, const cJSON *value)
{
    if (cJSON_IsString(value))
        buf_append_string(out, value->valuestring);
    else if (cJSON_IsBool(value))
        buf_append_string(out, cJSON_IsTrue(value) ? "yes" : "no");
    else if (value)
        json_write(out, value);
}

void page_facts(struct page *page, const cJSON *object, const struct page_column *facts, size_t count)
{
    add_markup(page, "<dl>\n", "");
    for (size_t i = 0; i < count; i++) {
        AUTO_BUF struct buf value = {0};
        write_value(&value, json_get(object, facts[i].field));
        if (!value.len)
            continue;
        buf_format(&page->out, page->html ? "<dt>%s</dt><dd>" : "  %-13s ", facts[i].title);
        add_text(page, buf_view(&value));
        add_markup(page, "</dd>\n", "\n");
    }
    add_markup(page, "</dl>\n", "");
}

/* A NULL row stands for the titles. */
static void write_cell(struct buf *out, const cJSON *row, const struct page_column *column)
{
    if (row)
        write_value(out, json_get(row, column->field));
    else
        buf_append_string(out, column->title);
}

static void add_html_row(struct page *page, const cJSON *row, const struct page_column *columns, size_t count)
{
    buf_append_string(&page->out, json_true(row, "alert") ? "<tr class=\"alert\">" : "<tr>");
    for (size_t i = 0; i < count; i++) {
        AUTO_BUF struct buf cell = {0};
        write_cell(&cell, row, &columns[i]);
        const char *opening = cell.len <= MAX_UNBROKEN_BYTES ? "<td class=\"short\">" : "<td>";
        buf_append_string(&page->out, row ? opening : "<th scope=\"col\">");
        add_text(page, buf_view(&cell));
        buf_append_string(&page->out, row ? "</td>" : "</th>");
    }
    buf_append_string(&page->out, "</tr>\n");
}

static void add_text_row(struct page *page, const cJSON *row, const struct page_column *columns, const size_t *widths,
                         size_t count)
{
    size_t padding = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO_BUF struct buf cell = {0};
        write_cell(&cell, row, &columns[i]);
        padding += 2;
        if (cell.len) {
            buf_format(&page->out, "%*s", (int)padding, "");
            add_text(page, buf_view(&cell));
            padding = 0;
        }
        padding += widths[i] - size_min(widths[i], cell.len);
    }
    buf_append_byte(&page->out, '\n');
}

/* Of the widest value. */
static size_t page_measure(const cJSON *rows, const struct page_column *column)
{
    size_t width = 0;
    for (const cJSON *row = rows->child; row; row = row->next) {
        AUTO_BUF struct buf cell = {0};
        write_cell(&cell, row, column);
        width = size_max(width, size_min(cell.len, MAX_PADDED_WIDTH));
    }
    return width;
}

static void add_row(struct page *page, const cJSON *row, const struct page_column *columns, const size_t *widths,
                    size_t count)
{
    if (page->html)
        add_html_row(page, row, columns, count);
    else
        add_text_row(page, row, columns, widths, count);
}

void page_table(struct page *page, const cJSON *rows, const struct page_column columns[PAGE_MAX_COLUMNS])
{
    if (!rows || !rows->child) {
        page_paragraph(page, "None.");
        return;
    }
    size_t widths[PAGE_MAX_COLUMNS] = {0};
    struct page_column filled[PAGE_MAX_COLUMNS] = {{0}};
    size_t count = 0;
    for (size_t i = 0; i < PAGE_MAX_COLUMNS && columns[i].title; i++) {
        size_t width = page_measure(rows, &columns[i]);
        if (!width)
            continue;
        widths[count] = size_max(width, strlen(columns[i].title));
        filled[count++] = columns[i];
    }
    add_markup(page, "<table>\n", "");
    add_row(page, NULL, filled, widths, count);
    for (const cJSON *row = rows->child; row; row = row->next)
        add_row(page, row, filled, widths, count);
    add_markup(page, "</table>\n", "");
}
