#include "ui/term/terminal.h"

#include "core/base/utf8.h"
#include "core/os/file.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>

enum { PALETTE = 256, MAX_SIDE = 1000 };

struct terminal {
    SCREEN *screen;
    bool coloured;
    bool entered;
    bool mouse_wanted;
    bool mouse_on;
    bool uneven[MAX_SIDE]; /* the rows whose clusters the terminal may have placed otherwise than ncurses believes */
    short pair_count;
    short pairs[PALETTE + 1][PALETTE + 1]; /* by colour and background; 0 until needed */
};

/* Indexed by the bits of enum emphasis. Terminfo has no strike-through. */
static const attr_t attributes[] = {A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE, A_DIM};

static SCREEN *open_screen(void)
{
    static const char *const types[] = {NULL, "xterm-256color", "xterm", "vt100"};
    SCREEN *screen = NULL;
    for (size_t i = 0; !screen && i < COUNT_OF(types); i++)
        screen = newterm(types[i], stdout, stdin);
    return screen;
}

static void write_control(const char *sequence)
{
    /* A terminal that has gone is noticed where input is read. */
    bool written = fd_write_all(STDOUT_FILENO, view_of(sequence), "the terminal", NULL);
    (void)written;
}

static void set_bracketed_paste(bool on)
{
    write_control(on ? "\033[?2004h" : "\033[?2004l");
}

static void set_mouse(struct terminal *terminal, bool on)
{
    if (on != terminal->mouse_on)
        write_control(on ? "\033[?1000h\033[?1006h" : "\033[?1000l\033[?1006l");
    terminal->mouse_on = on;
}

void terminal_capture_mouse(struct terminal *terminal, bool on)
{
    terminal->mouse_wanted = on;
}

void terminal_notify(const char *how, const char *literal)
{
    AUTO_FREE char *notification = string_format("\033]9;%s\a", literal);
    if (string_equal(how, "bell"))
        write_control("\a");
    else if (string_equal(how, "osc9"))
        write_control(notification);
}

bool terminal_open(struct terminal **terminal, struct error *err)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(err, ERROR_USAGE,
                         "the full screen needs a terminal for input and output; in a script or a pipe, use "
                         "`holdfast run PROMPT`");
    SCREEN *screen = open_screen();
    if (!screen)
        return error_set(err, ERROR_USAGE,
                         "no terminfo entry was found for this terminal; install your system's terminfo package, or "
                         "use --plain");
    bool coloured = !view_of(getenv("NO_COLOR")).len && has_colors() && start_color() == OK &&
                    use_default_colors() == OK && COLORS <= PALETTE;
    raw();
    noecho();
    nonl();
    typeahead(-1);
    *terminal = memory_new(1, sizeof **terminal);
    (*terminal)->screen = screen;
    (*terminal)->coloured = coloured;
    return true;
}

void terminal_leave(struct terminal *terminal)
{
    if (terminal->entered)
        set_bracketed_paste(false);
    set_mouse(terminal, false);
    if (!isendwin())
        endwin();
    terminal->entered = false;
}

void terminal_close(struct terminal *terminal)
{
    if (!terminal)
        return;
    /* If the gate has died, the shell has taken the terminal back, and only a process that ignores SIGTTOU may still
     * set its modes. A shell that has set modes of its own is left alone. */
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) == 0 && !(modes.c_lflag & ISIG))
        sigaction(SIGTTOU, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    terminal_leave(terminal);
    delscreen(terminal->screen);
    free(terminal);
}

void terminal_measure(struct grid *grid)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col) {
        int height = (int)size_min(size.ws_row, MAX_SIDE);
        int width = (int)size_min(size.ws_col, MAX_SIDE);
        if (is_term_resized(height, width))
            resize_term(height, width);
    }
    grid_reset(grid, (size_t)COLS, (size_t)LINES);
}

static short pair_for(struct terminal *terminal, struct look look)
{
    short *pair = &terminal->pairs[look.colour][look.background];
    if (!*pair && (look.colour || look.background) && terminal->pair_count + 1 < COLOR_PAIRS &&
        terminal->pair_count < INT16_MAX) {
        *pair = ++terminal->pair_count;
        init_pair(*pair, (short)(look.colour - 1), (short)(look.background - 1));
    }
    return *pair;
}

/* A style as ncurses takes it. */
struct pen {
    attr_t attributes;
    short pair;
    bool plain; /* a space in it is the same as an erased cell */
};

static struct pen terminal_pen_for(struct terminal *terminal, const struct theme *theme, struct style style)
{
    struct look look = theme_apply(theme, style);
    struct pen pen = {.attributes = A_NORMAL, .plain = !look.colour && !look.background && !look.emphasis};
    look = look_reduce(look, terminal->coloured ? COLORS : 0);
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (look.emphasis & (1U << i))
            pen.attributes |= attributes[i];
    pen.pair = pair_for(terminal, look);
    return pen;
}

static void put_text(struct view text, const struct pen *pen, int row, int column)
{
    move(row, column);
    /* Each character goes in together with its marks. Given a string, ncurses loses the marks of a wide one. */
    while (text.len) {
        wchar_t characters[CCHARW_MAX + 1] = {0};
        for (size_t count = 0; text.len && count < CCHARW_MAX; count++) {
            uint32_t code;
            size_t length = utf8_decode(text, &code);
            if (count && wcwidth((wchar_t)code))
                break;
            characters[count] = (wchar_t)cells_drawn(code);
            text = view_from(text, length);
        }
        cchar_t character;
        if (setcchar(&character, characters, pen->attributes, pen->pair, NULL) == OK)
            add_wch(&character);
    }
}

static enum cluster_shape shape_of(const struct cell *cell)
{
    return cell->width > 1 ? cells_cluster(view_of(cell->text)).shape : CLUSTER_SINGLE;
}

/* What stands in an emoji sequence's cells until it is sent. Its first character flickers less than a blank, but only
 * one that a mark follows is sure to be sent again with the rest. */
static struct view emoji_placeholder(struct view sequence)
{
    uint32_t code;
    size_t first = utf8_decode(sequence, &code);
    utf8_decode(view_from(sequence, first), &code);
    return wcwidth((wchar_t)code) ? VIEW(" ") : view_slice(sequence, 0, first);
}

/* A row that the terminal may lay out in its own way is sent whole, since a part of it could land on the wrong cells.
 */
static void put_row(struct terminal *terminal, const struct grid *grid, const struct theme *theme, size_t row)
{
    bool uneven = false;
    struct pen pen = {0};
    for (size_t column = 0; column < grid->width; column++) {
        const struct cell *cell = &grid->cells[row * grid->width + column];
        if (column == 0 || !style_equal(cell->style, cell[-1].style))
            pen = terminal_pen_for(terminal, theme, cell->style);
        if (!cell->width || (pen.plain && cell->text[0] == ' ' && !cell->text[1]))
            continue;
        struct view text = view_of(cell->text);
        enum cluster_shape shape = shape_of(cell);
        uneven |= shape != CLUSTER_SINGLE;
        if (shape == CLUSTER_EMOJI) {
            text = emoji_placeholder(text);
            for (size_t i = 0; i < cell->width; i++)
                put_text(VIEW(" "), &pen, (int)row, (int)(column + i));
        }
        put_text(text, &pen, (int)row, (int)column);
    }
    if (uneven || terminal->uneven[row])
        wredrawln(stdscr, (int)row, 1);
    terminal->uneven[row] = uneven;
}

/* After an emoji sequence there is no knowing where the cursor is. So each is sent by itself, into the cells that were
 * kept for it, and the cursor is then placed afresh. Going backwards, ncurses never moves by writing over one.
 * False if there is none. */
static bool send_emoji(struct terminal *terminal, const struct grid *grid, const struct theme *theme)
{
    bool sent = false;
    for (size_t i = grid->width * grid->height; i--;) {
        const struct cell *cell = &grid->cells[i];
        if (shape_of(cell) != CLUSTER_EMOJI)
            continue;
        curs_set(0);
        const struct pen pen = terminal_pen_for(terminal, theme, cell->style);
        put_text(view_of(cell->text), &pen, (int)(i / grid->width), (int)(i % grid->width));
        refresh();
        mvcur(-1, -1, getcury(stdscr), getcurx(stdscr));
        (void)fflush(stdout); /* mvcur writes there, and refresh does not */
        sent = true;
    }
    return sent;
}

static void place_caret_and_refresh(const struct grid *grid)
{
    if (grid->caret_shown)
        move((int)grid->caret_row, (int)grid->caret_column);
    refresh();
}

void terminal_show(struct terminal *terminal, const struct grid *grid, const struct theme *theme, bool afresh)
{
    erase();
    for (size_t row = 0; row < size_min(grid->height, MAX_SIDE); row++)
        put_row(terminal, grid, theme, row);
    clearok(stdscr, afresh);
    if (!terminal->entered)
        set_bracketed_paste(true);
    terminal->entered = true;
    set_mouse(terminal, terminal->mouse_wanted);
    place_caret_and_refresh(grid);
    if (send_emoji(terminal, grid, theme))
        place_caret_and_refresh(grid);
    curs_set(grid->caret_shown);
}
