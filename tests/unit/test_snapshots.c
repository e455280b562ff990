/* The whole screen at three sizes, drawn from journals of the demo. With --write it rewrites the expected files. */
#include "support/rows.h"

#include "core/os/file.h"
#include "ui/panes/review.h"
#include "ui/records/journal_reader.h"

static bool writing;

struct film {
    struct ui ui;
    size_t width, height;
    int64_t now_ms;
    struct buf text;
};

static void shoot(struct film *film, const char *caption)
{
    AUTO_GRID struct grid grid = {0};
    /* The second frame comes after the pause for reading. */
    for (int frame = 0; frame < 2; frame++) {
        grid_reset(&grid, film->width, film->height);
        film->now_ms += REVIEW_DELAY_MS;
        ui_draw(&film->ui, &grid, film->now_ms);
    }
    buf_format(&film->text, "=== %s\n", caption);
    grid_write(&film->text, &grid);
}

static bool play(void *context, const struct message *event)
{
    struct film *film = context;
    ui_receive(&film->ui, event->json, buf_view(&event->body));
    bool drafted = message_is(event, "draft") && json_integer(event->json, "files", 0) == 1;
    bool ended =
        json_is(film->ui.scene.run, "mode", "draft") ? json_true(event->json, "landed") : message_is(event, "turn_end");
    if (message_is(event, "run_start") || message_is(event, "approval_request") || drafted || ended)
        shoot(film, json_text(event->json, "type"));
    if (message_is(event, "approval_request") && json_get(event->json, "draft")) {
        ui_press(&film->ui, &(struct press){.code = PRESS_PAGE_DOWN}, film->now_ms);
        shoot(film, "PgDn");
        ui_press(&film->ui, &(struct press){.code = PRESS_PAGE_UP}, film->now_ms);
    }
    return true;
}

static void compare(const char *name, struct view actual)
{
    AUTO_FREE char *path = string_format(SOURCE_FOLDER "/tests/unit/snapshots/%s", name);
    AUTO_BUF struct buf stored = {0};
    struct error err;
    assert_ok(file_read(&stored, path, MIB(1), &err), &err);
    struct view expected = buf_view(&stored);
    for (size_t number = 1; expected.len || actual.len; number++) {
        struct view want = VIEW(""), got = VIEW("");
        view_split(&expected, '\n', &want);
        view_split(&actual, '\n', &got);
        if (!view_equal(want, got))
            fail_msg("%s, line %zu:\n- %.*s\n+ %.*s\nIf that is meant, build the target `snapshots`.", name, number,
                     VIEW_ARGS(want), VIEW_ARGS(got));
    }
}

static void check_size(const char *recording, size_t width, size_t height)
{
    struct film film = {.width = width, .height = height};
    struct error err;
    assert_ok(journal_read(SOURCE_FOLDER "/tests/unit/recordings", recording, play, &film, &err), &err);
    for (int pane = 1; pane < PANE_COUNT; pane++) {
        ui_press(&film.ui, &(struct press){.code = '\t'}, film.now_ms);
        shoot(&film, "Tab");
    }
    assert_contains(buf_string(&film.text), "total.sh");
    AUTO_FREE char *name = string_format("%s-%zux%zu.txt", recording, width, height);
    if (writing)
        scratch_write(SOURCE_FOLDER "/tests/unit/snapshots", name, buf_view(&film.text));
    compare(name, buf_view(&film.text));
    ui_free(&film.ui);
    buf_free(&film.text);
}

static void a_small_screen_looks_as_recorded(void **state)
{
    check_size("draft", 80, 24);
}

static void a_usual_screen_looks_as_recorded(void **state)
{
    check_size("draft", 120, 40);
}

static void a_wide_screen_looks_as_recorded(void **state)
{
    check_size("draft", 200, 50);
}

/* Release 0.1.0 wrote this journal. */
static void requests_for_single_steps_look_as_recorded(void **state)
{
    check_size("review", 80, 24);
    check_size("review", 120, 40);
}

int main(int count, char **arguments)
{
    writing = count == 2 && string_equal(arguments[1], "--write");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_screen_looks_as_recorded),
        cmocka_unit_test(a_usual_screen_looks_as_recorded),
        cmocka_unit_test(a_wide_screen_looks_as_recorded),
        cmocka_unit_test(requests_for_single_steps_look_as_recorded),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
