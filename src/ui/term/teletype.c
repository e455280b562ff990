#include "ui/term/teletype.h"

#include "core/os/clock.h"
#include "core/os/file.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, LEAST_WIDTH = 20, MOST_WIDTH = 100 };

bool teletype_needed(void)
{
    return string_equal(getenv("TERM"), "dumb");
}

bool teletype_open(struct teletype *teletype, struct error *err)
{
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &teletype->modes) != 0)
        return error_set(err, ERROR_USAGE,
                         "a conversation needs a terminal for input and output; in a script or a pipe, use "
                         "`holdfast run PROMPT`");
    teletype->marks_pastes = !teletype_needed();
    return true;
}

/* A terminal that has gone is noticed where input is read. */
static bool teletype_flush(struct buf *out)
{
    bool written = fd_write_all(STDOUT_FILENO, buf_view(out), "the terminal", NULL);
    buf_truncate(out, 0);
    return written;
}

/* Keys must arrive one by one, since it matters when an answer was begun. */
static void teletype_enter(struct teletype *teletype)
{
    struct termios modes = teletype->modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG | IEXTEN);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    buf_append_string(&teletype->plain.paper.out, teletype->marks_pastes ? "\033[?2004h" : "");
    teletype->entered = true;
}

void teletype_show(struct teletype *teletype, struct ui *ui)
{
    struct paper *paper = &teletype->plain.paper;
    struct winsize size;
    bool measured = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col;
    paper->width = size_max(LEAST_WIDTH, size_min(measured ? size.ws_col : USUAL_WIDTH, MOST_WIDTH));
    if (!teletype->entered)
        teletype_enter(teletype);
    plain_draw(&teletype->plain, ui, clock_steady_ms());
    if (!teletype_flush(&paper->out))
        ui->review.visible = false;
}

void teletype_leave(struct teletype *teletype)
{
    struct paper *paper = &teletype->plain.paper;
    if (!teletype->entered)
        return;
    paper_end_line(paper);
    buf_append_string(&paper->out, teletype->marks_pastes ? "\033[?2004l" : "");
    teletype_flush(&paper->out);
    tcsetattr(STDIN_FILENO, TCSANOW, &teletype->modes);
    teletype->entered = false;
}

void teletype_finish(struct teletype *teletype, const struct ui *ui)
{
    if (teletype->entered)
        paper_tell(&teletype->plain.paper, &ui->scene.story, false, false);
    teletype_leave(teletype);
}
