#include "ui/term/terminal.h"

#include "core/os/file.h"
#include "ui/term/glyphs.h"

#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>

enum { PALETTE = 256, MAX_SIDE = 1000 };

struct terminal {
    SCREEN *screen;
    bool unicode;
    bool coloured;
    bool entered;
    bool mouse_wanted;
    bool mouse_on;
    short pair_count;
    short pairs[PALETTE + 1][PALETTE + 1]; /* by colour and background; 0 until needed */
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
    bool unicode = glyphs_unicode_wanted() && choose_locale();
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
    (*terminal)->unicode = unicode;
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

static void show_cell(struct terminal *terminal, const struct cell *cell, struct look style, int row, int column)
{
    style = look_reduce(style, terminal->coloured ? COLORS : 0);
    attr_t look = A_NORMAL;
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (style.emphasis & (1U << i))
            look |= attributes[i];
    wchar_t glyphs[GLYPHS_MAX];
    glyphs_of(glyphs, cell, terminal->unicode);
    (void)attr_set(look, pair_for(terminal, style), NULL);
    mvaddwstr(row, column, glyphs);
}

void terminal_show(struct terminal *terminal, const struct grid *grid, const struct theme *theme, bool afresh)
{
    erase();
    for (size_t i = 0; i < grid->width * grid->height; i++) {
        const struct cell *cell = &grid->cells[i];
        struct look look = theme_apply(theme, cell->style);
        if (cell->width && (look.colour || look.background || look.emphasis || !string_equal(cell->text, " ")))
            show_cell(terminal, cell, look, (int)(i / grid->width), (int)(i % grid->width));
    }
    if (grid->caret_shown)
        move((int)grid->caret_row, (int)grid->caret_column);
    clearok(stdscr, afresh);
    if (!terminal->entered)
        set_bracketed_paste(true);
    terminal->entered = true;
    set_mouse(terminal, terminal->mouse_wanted);
    refresh();
    curs_set(grid->caret_shown);
}
