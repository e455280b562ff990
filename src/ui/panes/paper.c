#include "ui/panes/paper.h"

#include "core/base/utf8.h"
#include "ui/text/cells.h"
#include "ui/text/wrap.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define INDENT "  "

void paper_free(struct paper *paper)
{
    buf_free(&paper->out);
    free(paper->typed);
    free(paper->commands);
}

void paper_end_line(struct paper *paper)
{
    if (paper->open != OPEN_NONE)
        buf_append_byte(&paper->out, '\n');
    paper->open = OPEN_NONE;
    paper->column = 0;
}

void paper_put(struct paper *paper, const struct line *line)
{
    paper->column += line->cells;
    for (struct view rest = buf_view(&line->text); rest.len;) {
        uint32_t code;
        rest = view_from(rest, utf8_decode(rest, &code));
        utf8_append(&paper->out, cells_drawn(code));
    }
}

void paper_rows(struct paper *paper, const struct lines *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        paper_end_line(paper);
        paper->open = OPEN_WORDS;
        paper_put(paper, &rows->items[i]);
        paper_end_line(paper);
    }
}

void paper_indented_rows(struct paper *paper, const struct lines *rows)
{
    AUTO_LINES struct lines indented = {0};
    for (size_t i = 0; i < rows->count; i++) {
        struct line *row = lines_add(&indented);
        line_fill(row, STYLE(TONE_PLAIN), " ", PAPER_INDENT);
        line_extend(row, &rows->items[i]);
    }
    paper_rows(paper, &indented);
}

static void paper_print(struct paper *paper, const char *first, const struct line *line, const char *rest)
{
    AUTO_LINE struct line before = {0};
    AUTO_LINE struct line after = {0};
    AUTO_LINES struct lines rows = {0};
    line_add_string(&before, STYLE(TONE_PLAIN), first);
    line_add_string(&after, STYLE(TONE_PLAIN), rest);
    wrap_line(&rows, line, &(struct wrap){paper->width, WRAP_WORDS, &before, &after});
    paper_rows(paper, &rows);
}

void paper_say(struct paper *paper, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    AUTO_LINE struct line line = {0};
    line_add_string(&line, STYLE(TONE_PLAIN), text);
    paper_print(paper, "", &line, INDENT);
}

static void print_indented(struct paper *paper, struct view text)
{
    for (struct view piece; view_split(&text, '\n', &piece);) {
        AUTO_LINE struct line line = {0};
        line_add_prose(&line, STYLE(TONE_PLAIN), piece);
        paper_print(paper, INDENT, &line, INDENT);
    }
}

/* Wraps by itself: the terminal would carry the rest of a long line to the margin. */
static void put_word(struct paper *paper, struct view word)
{
    AUTO_LINE struct line line = {0};
    line_add_prose(&line, STYLE(TONE_PLAIN), word);
    if (paper->open != OPEN_WORDS || paper->column + line.cells > paper->width)
        paper_end_line(paper);
    if (line.cells + VIEW(INDENT).len > paper->width) {
        paper_print(paper, INDENT, &line, INDENT);
        return;
    }
    if (paper->open == OPEN_NONE) {
        buf_append_string(&paper->out, INDENT);
        paper->column = VIEW(INDENT).len;
    }
    paper->open = OPEN_WORDS;
    paper_put(paper, &line);
}

static void tell_words(struct paper *paper, const struct entry *entry, bool growing)
{
    struct view text = buf_view(&entry->text);
    for (size_t at = paper->told; at < text.len; at++) {
        bool newline = text.data[at] == '\n';
        if (!newline && text.data[at] != ' ' && (growing || at + 1 < text.len))
            continue;
        if (!paper->told)
            paper_say(paper, entry->kind == ENTRY_ANSWER ? "Model:" : "Model's reasoning:");
        put_word(paper, view_slice(text, paper->told, at + !newline));
        if (newline)
            paper_end_line(paper);
        paper->told = at + 1;
    }
}

/* False once it has ended. */
static bool paper_follow(struct paper *paper, struct followed_command *command, const struct story *story, bool hushed)
{
    if (command->entry < story->forgotten)
        return false;
    const struct entry *entry = &story->entries[command->entry - story->forgotten];
    const struct transcript *output = &entry->output;
    if (hushed && entry->action)
        return true;
    if (command->lines < output->dropped) {
        paper_say(paper, "%zu lines of output are left out", output->dropped - command->lines);
        command->lines = output->dropped;
    }
    size_t end = output->dropped + (entry->action ? output->finished.count : transcript_count(output));
    for (; command->lines < end; command->lines++)
        paper_print(paper, INDENT "| ", transcript_line(output, command->lines - output->dropped), INDENT ": ");
    if (!entry->action)
        paper_print(paper, "", &entry->ending, INDENT);
    return entry->action != 0;
}

static void follow_commands(struct paper *paper, const struct story *story, bool hushed)
{
    size_t kept = 0;
    for (size_t i = 0; i < paper->command_count; i++)
        if (paper_follow(paper, &paper->commands[i], story, hushed))
            paper->commands[kept++] = paper->commands[i];
    paper->command_count = kept;
}

static void tell_whole(struct paper *paper, const struct entry *entry)
{
    struct view text = view_trim(buf_view(&entry->text));
    if (entry->kind == ENTRY_PROMPT && paper->typed && view_is(text, paper->typed)) {
        string_replace(&paper->typed, NULL);
        return;
    }
    if (entry->kind == ENTRY_PROMPT)
        paper_say(paper, "You:");
    else if (entry->headline.cells)
        paper_print(paper, view_starts(buf_view(&entry->mark.text), " ") ? INDENT : "", &entry->headline, INDENT);
    if (entry->kind == ENTRY_COMMAND)
        *ARRAY_PUSH(paper->commands, paper->command_count) = (struct followed_command){.entry = paper->entry};
    else
        print_indented(paper, text);
}

void paper_tell(struct paper *paper, const struct story *story, bool growing, bool hushed)
{
    if (paper->entry < story->forgotten) {
        paper->entry = story->forgotten;
        paper->told = 0;
    }
    follow_commands(paper, story, hushed);
    for (size_t end = story_end(story); paper->entry < end; paper->entry++, paper->told = 0) {
        const struct entry *entry = &story->entries[paper->entry - story->forgotten];
        bool last = paper->entry + 1 == end;
        if (entry->kind != ENTRY_ANSWER && entry->kind != ENTRY_REASONING) {
            tell_whole(paper, entry);
            follow_commands(paper, story, hushed);
            continue;
        }
        if (!(last && growing && hushed))
            tell_words(paper, entry, last && growing);
        if (last)
            return;
    }
}
