/* A document of headings, facts and tables, as plain text or as one self-contained HTML page. Every string is treated
 * as outside text: it can neither act on a terminal nor become markup. */
#pragma once

#include "core/base/json.h"

enum { PAGE_MAX_COLUMNS = 9 };

/* Set `html` and zero the rest. */
struct page {
    bool html;
    struct buf out;
    struct buf links;   /* to the headings of level 2 */
    size_t headings;    /* how many those are */
    size_t contents_at; /* where in `out` the links go, or 0 */
};

/* `field` names a member of each row. A list of columns ends early with a NULL title. */
struct page_column {
    const char *title;
    const char *field;
};

void page_free(struct page *page);

void page_begin(struct page *page, const char *title);
void page_end(struct page *page);
/* In HTML, links to the headings of level 2 will stand here. */
void page_contents(struct page *page);
/* `level` is 2 or 3. */
void page_heading(struct page *page, int level, const char *title);
void page_paragraph(struct page *page, const char *text);
/* Text whose lines stay as they are. */
void page_listing(struct page *page, const char *text);
/* The one line that a reader must not miss. */
void page_verdict(struct page *page, bool good, const char *text);
/* A line for each of those members that `object` has. */
void page_facts(struct page *page, const cJSON *object, const struct page_column *facts, size_t count);
/* A row whose `alert` is true stands out. A column that no row fills is left out. */
void page_table(struct page *page, const cJSON *rows, const struct page_column columns[PAGE_MAX_COLUMNS]);
