#include "ui/term/terminal.h"

#include "core/os/file.h"
#include "ui/term/glyphs.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>

enum { PALETTE = 256, MAX_SIDE = 1000 };

struct terminal {
    SCREEN *screen;
    struct theme theme;
    bool unicode;
    bool coloured;
    bool entered;
    bool paired[PALETTE + 1];
};

/* Indexed by the bits of enum emphasis. Terminfo has no strike-through. */
static const attr_t attributes[] = {A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE, A_DIM};

/* Only the character type: numbers must keep the form that JSON gives them. */
static bool choose_locale(void)
{
    static const char *const names[] = {"", "C.UTF-8", "en_US.UTF-8"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (setlocale(LC_CTYPE, names[i]) && string_equal(nl_langinfo(CODESET), "UTF-8"))
            return true;
    return false;
}

static SCREEN *open_screen(void)
{
    static const char *const types[] = {NULL, "xterm-256color", "xterm", "vt100"};
    SCREEN *screen = NULL;
    for (size_t i = 0; !screen && i < COUNT_OF(types); i++)
        screen = newterm(types[i], stdout, stdin);
    return screen;
}

static void set_bracketed_paste(bool on)
{
    /* A terminal that has gone is noticed where input is read. */
    bool written = fd_write_all(STDOUT_FILENO, on ? VIEW("\033[?2004h") : VIEW("\033[?2004l"), "the terminal", NULL);
    (void)written;
}

bool terminal_open(struct terminal **terminal, const struct theme *theme, struct error *err)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(err, ERROR_USAGE,
                         "the full screen needs a terminal for input and output; in a script or a pipe, use "
                         "`holdfast run PROMPT`");
    if (string_equal(getenv("TERM"), "dumb"))
        return error_set(err, ERROR_USAGE, "the full screen cannot work with TERM=dumb; use `holdfast run PROMPT`");
    bool unicode = choose_locale();
    SCREEN *screen = open_screen();
    if (!screen)
        return error_set(err, ERROR_USAGE,
                         "no terminfo entry was found for this terminal; install your system's terminfo package, or "
                         "use `holdfast run PROMPT`");
    bool coloured = !view_of(getenv("NO_COLOR")).len && has_colors() && start_color() == OK &&
                    use_default_colors() == OK && COLORS <= PALETTE;
    raw();
    noecho();
    nonl();
    typeahead(-1);
    *terminal = memory_new(1, sizeof **terminal);
    **terminal = (struct terminal){screen, *theme, unicode, coloured, .entered = false};
    return true;
}

void terminal_leave(struct terminal *terminal)
{
    if (terminal->entered)
        set_bracketed_paste(false);
    if (!isendwin())
        endwin();
    terminal->entered = false;
}

void terminal_close(struct terminal *terminal)
{
    if (!terminal)
        return;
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

static short pair_for(struct terminal *terminal, uint16_t colour)
{
    /* Where there are only eight colours, the bright ones borrow them and the rest are dropped. */
    if (colour > COLORS && colour <= 16)
        colour -= 8;
    if (!terminal->coloured || !colour || colour > COLORS || colour >= COLOR_PAIRS)
        return 0;
    if (!terminal->paired[colour])
        init_pair((short)colour, (short)(colour - 1), -1);
    terminal->paired[colour] = true;
    return (short)colour;
}

static void show_cell(struct terminal *terminal, const struct cell *cell, int row, int column)
{
    struct style style = theme_apply(&terminal->theme, cell->style);
    attr_t look = A_NORMAL;
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (style.emphasis & (1U << i))
            look |= attributes[i];
    wchar_t glyphs[GLYPHS_MAX];
    glyphs_of(glyphs, cell, terminal->unicode);
    (void)attr_set(look, pair_for(terminal, style.colour), NULL);
    mvaddwstr(row, column, glyphs);
}

void terminal_show(struct terminal *terminal, const struct grid *grid, bool afresh)
{
    erase();
    for (size_t i = 0; i < grid->width * grid->height; i++) {
        const struct cell *cell = &grid->cells[i];
        if (cell->width && !(string_equal(cell->text, " ") && style_equal(cell->style, STYLE(TONE_PLAIN))))
            show_cell(terminal, cell, (int)(i / grid->width), (int)(i % grid->width));
    }
    if (grid->caret_shown)
        move((int)grid->caret_row, (int)grid->caret_column);
    clearok(stdscr, afresh);
    if (!terminal->entered)
        set_bracketed_paste(true);
    terminal->entered = true;
    refresh();
    curs_set(grid->caret_shown);
}
