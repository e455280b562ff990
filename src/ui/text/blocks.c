#include "ui/text/blocks.h"

#include "ui/text/columns.h"
#include "ui/text/markup.h"
#include "ui/text/wrap.h"

#include <limits.h>
#include <md4c.h>

/* Deeper quotes and lists are drawn at this depth. */
enum { MAX_DEPTH = 24 };

/* A quote, a list or a list's item. */
struct container {
    struct line first; /* its part of the prefix, on its first row */
    struct line rest;
    bool begun;
    bool tight;
    bool ordered;
    char sign;       /* a list's bullet, or what follows its numbers */
    unsigned number; /* of a list's next item */
};

struct renderer {
    struct lines *out;
    size_t width;
    size_t indent;
    struct container containers[MAX_DEPTH];
    size_t depth; /* may pass MAX_DEPTH */
    struct line line;
    bool gap_due; /* an empty row comes before the next one */
    bool in_code;
    struct highlighter highlighter;
    struct buf code; /* the line of code so far */
    struct columns table;
    bool in_heading;
    unsigned open_spans[MD_SPAN_U + 1];
    size_t link_start; /* in `line` */
};

static void add_gap(struct renderer *renderer)
{
    struct line *row = lines_add(renderer->out);
    line_fill(row, STYLE(TONE_PLAIN), " ", renderer->indent);
    for (size_t i = 0; i < size_min(renderer->depth, MAX_DEPTH); i++)
        if (renderer->containers[i].begun)
            line_extend(row, &renderer->containers[i].rest);
    line_clip(row, renderer->width);
}

static void end_line(struct renderer *renderer)
{
    if (renderer->gap_due)
        add_gap(renderer);
    renderer->gap_due = false;
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    line_fill(&first, STYLE(TONE_PLAIN), " ", renderer->indent);
    line_extend(&rest, &first);
    for (size_t i = 0; i < size_min(renderer->depth, MAX_DEPTH); i++) {
        struct container *container = &renderer->containers[i];
        line_extend(&first, container->begun ? &container->rest : &container->first);
        line_extend(&rest, &container->rest);
        container->begun = true;
    }
    if (renderer->in_code) {
        highlight_line(&renderer->highlighter, &renderer->line, buf_view(&renderer->code));
        buf_free(&renderer->code);
        line_add(&first, STYLE(TONE_PLAIN), VIEW("  "));
        line_add_string(&rest, STYLE(TONE_MUTED), "» ");
    }
    struct wrap wrap = {renderer->width, renderer->in_code ? WRAP_EXACT : WRAP_WORDS, &first, &rest};
    wrap_line(renderer->out, &renderer->line, &wrap);
    line_free(&renderer->line);
}

/* The items of a tight list hold text without a paragraph around it. */
static void end_open_text(struct renderer *renderer)
{
    if (renderer->line.text.len)
        end_line(renderer);
}

/* The container `up` levels above the innermost; NULL if there is none, or it is too deep to be drawn. */
static struct container *container_at(struct renderer *renderer, size_t up)
{
    return up < renderer->depth && renderer->depth <= MAX_DEPTH ? &renderer->containers[renderer->depth - 1 - up]
                                                                : NULL;
}

static void mark_item(struct container *item, struct container *list, const MD_BLOCK_LI_DETAIL *detail)
{
    if (list->ordered)
        line_format(&item->first, STYLE(TONE_MUTED), "%u%c ", list->number++, list->sign);
    else if (!detail->is_task && list->sign == '*')
        line_add_string(&item->first, STYLE(TONE_MUTED), "• ");
    else if (!detail->is_task) /* a plus or a minus may be that of a diff */
        line_format(&item->first, STYLE(TONE_MUTED), "%c ", list->sign);
    bool done = detail->task_mark != ' ';
    if (detail->is_task)
        line_add_string(&item->first, STYLE(done ? TONE_GOOD : TONE_MUTED), done ? "[x] " : "[ ] ");
    line_fill(&item->rest, STYLE(TONE_PLAIN), " ", item->first.cells);
    item->tight = list->tight;
}

static void open_container(struct renderer *renderer, MD_BLOCKTYPE type, const void *detail)
{
    if (++renderer->depth > MAX_DEPTH)
        return;
    struct container *container = &renderer->containers[renderer->depth - 1];
    struct container *parent = container_at(renderer, 1);
    *container = (struct container){0};
    if (type == MD_BLOCK_QUOTE) {
        line_add_string(&container->first, STYLE(TONE_QUOTE), "│ ");
        line_extend(&container->rest, &container->first);
    } else if (type == MD_BLOCK_UL) {
        const MD_BLOCK_UL_DETAIL *list = detail;
        *container = (struct container){.tight = list->is_tight, .sign = list->mark};
    } else if (type == MD_BLOCK_OL) {
        const MD_BLOCK_OL_DETAIL *list = detail;
        *container = (struct container){
            .tight = list->is_tight, .ordered = true, .sign = list->mark_delimiter, .number = list->start};
    } else if (parent) {
        mark_item(container, parent, detail);
    }
}

static void close_container(struct renderer *renderer)
{
    struct container *container = container_at(renderer, 0);
    if (container) {
        if (!container->begun)
            end_line(renderer);
        line_free(&container->first);
        line_free(&container->rest);
    }
    renderer->depth--;
}

static bool is_container(MD_BLOCKTYPE type)
{
    return type == MD_BLOCK_QUOTE || type == MD_BLOCK_UL || type == MD_BLOCK_OL || type == MD_BLOCK_LI;
}

static void enter_table_part(struct columns *table, MD_BLOCKTYPE type, const void *detail)
{
    static const enum alignment alignments[] = {[MD_ALIGN_CENTER] = ALIGN_CENTRE, [MD_ALIGN_RIGHT] = ALIGN_RIGHT};
    if (type == MD_BLOCK_TABLE)
        table->count = ((const MD_BLOCK_TABLE_DETAIL *)detail)->col_count;
    if (type == MD_BLOCK_TH && table->cells.count < COLUMNS_MAX)
        table->alignments[table->cells.count] = alignments[((const MD_BLOCK_TD_DETAIL *)detail)->align];
}

static void end_table(struct renderer *renderer)
{
    size_t margin = renderer->indent;
    for (size_t i = 0; i < size_min(renderer->depth, MAX_DEPTH); i++)
        margin += renderer->containers[i].rest.cells;
    AUTO_LINES struct lines rows = {0};
    columns_render(&rows, &renderer->table, renderer->width - size_min(margin, renderer->width / 2));
    for (size_t i = 0; i < rows.count; i++) {
        line_extend(&renderer->line, &rows.items[i]);
        end_line(renderer);
    }
    lines_free(&renderer->table.cells);
    renderer->table.count = 0;
}

bool blocks_is_caption(struct view words)
{
    for (size_t i = 0; i < words.len; i++) {
        char byte = ascii_lower(words.data[i]);
        if ((byte < 'a' || byte > 'z') && (byte < '0' || byte > '9') && !view_count_byte(VIEW("+#-"), byte))
            return true;
    }
    return false;
}

static void add_caption(struct renderer *renderer, struct view words)
{
    line_add_tabbed(&renderer->line, STYLE(TONE_MUTED), words);
    end_line(renderer);
}

static void begin_code(struct renderer *renderer, const MD_BLOCK_CODE_DETAIL *code)
{
    AUTO_BUF struct buf words = {0};
    markup_restore(&words, (struct view){code->info.text, code->info.size});
    if (blocks_is_caption(buf_view(&words)))
        add_caption(renderer, buf_view(&words));
    renderer->highlighter =
        (struct highlighter){.language = language_by_file((struct view){code->lang.text, code->lang.size})};
}

static int enter_block(MD_BLOCKTYPE type, void *detail, void *context)
{
    struct renderer *renderer = context;
    end_open_text(renderer);
    if (type == MD_BLOCK_CODE)
        begin_code(renderer, detail);
    renderer->in_code = type == MD_BLOCK_CODE;
    renderer->in_heading = type == MD_BLOCK_H || type == MD_BLOCK_TH;
    enter_table_part(&renderer->table, type, detail);
    if (is_container(type))
        open_container(renderer, type, detail);
    if (type == MD_BLOCK_HR)
        line_fill(&renderer->line, STYLE(TONE_BORDER), "─", size_min(size_max(renderer->width / 4, 1), 24));
    return renderer->table.count > COLUMNS_MAX;
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *context)
{
    (void)detail;
    struct renderer *renderer = context;
    if (type == MD_BLOCK_TH || type == MD_BLOCK_TD)
        lines_take(&renderer->table.cells, &renderer->line);
    if (type == MD_BLOCK_TABLE)
        end_table(renderer);
    if (renderer->table.count)
        return 0;
    end_open_text(renderer);
    renderer->in_code = renderer->in_heading = false;
    if (is_container(type))
        close_container(renderer);
    const struct container *parent = container_at(renderer, 0);
    renderer->gap_due = !parent || !parent->tight;
    return 0;
}

static bool is_link(MD_SPANTYPE type)
{
    return type == MD_SPAN_A || type == MD_SPAN_IMG;
}

static int enter_span(MD_SPANTYPE type, void *detail, void *context)
{
    (void)detail;
    struct renderer *renderer = context;
    if ((size_t)type < COUNT_OF(renderer->open_spans))
        renderer->open_spans[type]++;
    if (is_link(type))
        renderer->link_start = renderer->line.text.len;
    return 0;
}

/* Shows where a link leads, unless its words say so. */
static void add_target(struct renderer *renderer, const MD_ATTRIBUTE *address, const MD_ATTRIBUTE *title)
{
    AUTO_BUF struct buf target = {0};
    markup_restore(&target, (struct view){address->text, address->size});
    if (title->size) {
        buf_append_string(&target, " \"");
        markup_restore(&target, (struct view){title->text, title->size});
        buf_append_byte(&target, '"');
    }
    if (!view_equal(buf_view(&target), view_from(buf_view(&renderer->line.text), renderer->link_start)))
        line_format(&renderer->line, STYLE(TONE_MUTED), " (%s)", buf_string(&target));
}

static int leave_span(MD_SPANTYPE type, void *detail, void *context)
{
    struct renderer *renderer = context;
    if ((size_t)type < COUNT_OF(renderer->open_spans) && renderer->open_spans[type])
        renderer->open_spans[type]--;
    const MD_SPAN_A_DETAIL *link = detail;
    const MD_SPAN_IMG_DETAIL *image = detail;
    if (type == MD_SPAN_A)
        add_target(renderer, &link->href, &link->title);
    if (type == MD_SPAN_IMG)
        add_target(renderer, &image->src, &image->title);
    return 0;
}

static struct style current_style(const struct renderer *renderer)
{
    const unsigned *open = renderer->open_spans;
    struct style style = STYLE(renderer->in_heading ? TONE_HEADING : TONE_PLAIN);
    if (open[MD_SPAN_CODE])
        style.tone = TONE_CODE;
    if (open[MD_SPAN_A] || open[MD_SPAN_IMG])
        style = STYLE_WITH(TONE_LINK, EMPHASIS_UNDERLINE);
    if (renderer->in_heading || open[MD_SPAN_STRONG])
        style.emphasis |= EMPHASIS_BOLD;
    if (open[MD_SPAN_EM])
        style.emphasis |= EMPHASIS_ITALIC;
    return style;
}

/* A soft break ends the line too: models write line ends where they mean them. */
static int add_text(MD_TEXTTYPE type, const MD_CHAR *bytes, MD_SIZE size, void *context)
{
    (void)type;
    struct renderer *renderer = context;
    AUTO_BUF struct buf text = {0};
    markup_restore(&text, (struct view){bytes, size});
    if (view_is(buf_view(&text), "\n"))
        end_line(renderer);
    else if (renderer->in_code)
        buf_append(&renderer->code, buf_view(&text));
    else
        line_add_prose(&renderer->line, current_style(renderer), buf_view(&text));
    return 0;
}

bool blocks_render(struct lines *out, struct view source, size_t width, size_t indent)
{
    static const MD_PARSER parser = {
        .flags = MD_FLAG_NOHTML | MD_FLAG_TASKLISTS | MD_FLAG_TABLES,
        .enter_block = enter_block,
        .leave_block = leave_block,
        .enter_span = enter_span,
        .leave_span = leave_span,
        .text = add_text,
    };
    struct renderer renderer = {.out = out, .width = width, .indent = indent};
    AUTO_BUF struct buf shown = {0};
    markup_protect(&shown, source);
    bool parsed = shown.len <= INT_MAX && md_parse(shown.data, (MD_SIZE)shown.len, &parser, &renderer) == 0;
    while (renderer.depth)
        close_container(&renderer);
    line_free(&renderer.line);
    buf_free(&renderer.code);
    lines_free(&renderer.table.cells);
    return parsed;
}

void blocks_render_caption(struct lines *out, struct view words, size_t width, size_t indent)
{
    add_caption(&(struct renderer){.out = out, .width = width, .indent = indent}, words);
}

void blocks_render_code(struct lines *out, struct highlighter *highlighter, struct view text, size_t width,
                        size_t indent)
{
    struct renderer renderer = {
        .out = out, .width = width, .indent = indent, .in_code = true, .highlighter = *highlighter};
    buf_append(&renderer.code, text);
    end_line(&renderer);
    *highlighter = renderer.highlighter;
}
