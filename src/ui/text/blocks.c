#include "ui/text/blocks.h"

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
    unsigned number; /* of a list's next item */
};

struct renderer {
    struct lines *out;
    size_t width;
    struct container containers[MAX_DEPTH];
    size_t depth; /* may pass MAX_DEPTH */
    struct line line;
    bool gap_due; /* an empty row comes before the next one */
    bool in_code;
    bool in_heading;
    unsigned open_spans[MD_SPAN_U + 1];
    size_t link_start; /* in `line` */
};

static void add_gap(struct renderer *renderer)
{
    struct line *row = lines_add(renderer->out);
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
    for (size_t i = 0; i < size_min(renderer->depth, MAX_DEPTH); i++) {
        struct container *container = &renderer->containers[i];
        line_extend(&first, container->begun ? &container->rest : &container->first);
        line_extend(&rest, &container->rest);
        container->begun = true;
    }
    if (renderer->in_code) {
        line_add(&first, STYLE(TONE_PLAIN), VIEW("  "));
        line_add(&rest, STYLE(TONE_MUTED), VIEW("» "));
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
        line_format(&item->first, STYLE(TONE_MUTED), "%u. ", list->number++);
    else
        line_add(&item->first, STYLE(TONE_MUTED), VIEW("• "));
    if (detail->is_task)
        line_add_string(&item->first, STYLE(TONE_MUTED), detail->task_mark == ' ' ? "[ ] " : "[x] ");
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
        line_add(&container->first, STYLE(TONE_QUOTE), VIEW("│ "));
        line_extend(&container->rest, &container->first);
    } else if (type == MD_BLOCK_UL) {
        container->tight = ((const MD_BLOCK_UL_DETAIL *)detail)->is_tight;
    } else if (type == MD_BLOCK_OL) {
        const MD_BLOCK_OL_DETAIL *list = detail;
        *container = (struct container){.tight = list->is_tight, .ordered = true, .number = list->start};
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

static int enter_block(MD_BLOCKTYPE type, void *detail, void *context)
{
    struct renderer *renderer = context;
    end_open_text(renderer);
    renderer->in_code = type == MD_BLOCK_CODE;
    renderer->in_heading = type == MD_BLOCK_H;
    if (is_container(type))
        open_container(renderer, type, detail);
    if (type == MD_BLOCK_HR)
        line_fill(&renderer->line, STYLE(TONE_BORDER), "─", size_min(size_max(renderer->width / 4, 1), 24));
    return 0;
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *context)
{
    (void)detail;
    struct renderer *renderer = context;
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

static int leave_span(MD_SPANTYPE type, void *detail, void *context)
{
    struct renderer *renderer = context;
    if ((size_t)type < COUNT_OF(renderer->open_spans) && renderer->open_spans[type])
        renderer->open_spans[type]--;
    if (!is_link(type))
        return 0;
    const MD_ATTRIBUTE *attribute =
        type == MD_SPAN_A ? &((MD_SPAN_A_DETAIL *)detail)->href : &((MD_SPAN_IMG_DETAIL *)detail)->src;
    struct view target = {attribute->text, attribute->size};
    if (target.len && !view_equal(target, view_from(buf_view(&renderer->line.text), renderer->link_start)))
        line_format(&renderer->line, STYLE(TONE_MUTED), " (%.*s)", VIEW_ARGS(target));
    return 0;
}

static struct style current_style(const struct renderer *renderer)
{
    const unsigned *open = renderer->open_spans;
    struct style style = STYLE(renderer->in_heading ? TONE_HEADING : TONE_PLAIN);
    if (renderer->in_code || open[MD_SPAN_CODE])
        style.tone = TONE_CODE;
    if (open[MD_SPAN_A] || open[MD_SPAN_IMG])
        style = STYLE_WITH(TONE_LINK, EMPHASIS_UNDERLINE);
    if (renderer->in_heading || open[MD_SPAN_STRONG])
        style.emphasis |= EMPHASIS_BOLD;
    if (open[MD_SPAN_EM])
        style.emphasis |= EMPHASIS_ITALIC;
    return style;
}

/* Any other entity stays as it was written. */
static struct view entity_text(struct view entity)
{
    static const char *const entities[][2] = {
        {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&nbsp;", " "},
    };
    for (size_t i = 0; i < COUNT_OF(entities); i++)
        if (view_is(entity, entities[i][0]))
            return view_of(entities[i][1]);
    return entity;
}

/* A soft break ends the line too: models write line ends where they mean them. */
static int add_text(MD_TEXTTYPE type, const MD_CHAR *bytes, MD_SIZE size, void *context)
{
    struct renderer *renderer = context;
    struct view text = {bytes, size};
    if (view_is(text, "\n"))
        end_line(renderer);
    else
        line_add_tabbed(&renderer->line, current_style(renderer), type == MD_TEXT_ENTITY ? entity_text(text) : text);
    return 0;
}

bool blocks_render(struct lines *out, struct view source, size_t width)
{
    static const MD_PARSER parser = {
        .flags = MD_FLAG_NOHTML | MD_FLAG_TASKLISTS,
        .enter_block = enter_block,
        .leave_block = leave_block,
        .enter_span = enter_span,
        .leave_span = leave_span,
        .text = add_text,
    };
    struct renderer renderer = {.out = out, .width = width};
    bool parsed = source.len <= INT_MAX && md_parse(source.data, (MD_SIZE)source.len, &parser, &renderer) == 0;
    while (renderer.depth)
        close_container(&renderer);
    line_free(&renderer.line);
    return parsed;
}
