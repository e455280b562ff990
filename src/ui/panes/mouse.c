#include "ui/panes/mouse.h"

#include "ui/panes/pane.h"

enum { WHEEL_ROWS = 3 };

static bool points_into(const struct press *press, struct area area)
{
    return press->column >= area.left && press->column - area.left < area.width && press->row >= area.top &&
           press->row - area.top < area.height;
}

void mouse_offer(struct ui *ui, struct area area, click_function *act, size_t value)
{
    if (ui->clickables.count < CLICKABLES_MAX)
        ui->clickables.items[ui->clickables.count++] = (struct clickable){area, act, value};
}

void mouse_focus(struct ui *ui, size_t pane)
{
    ui->focus = (enum pane_id)pane;
    ui->pane_chosen = true;
}

static void click(struct ui *ui, const struct press *press)
{
    for (size_t i = ui->clickables.count; i--;) {
        struct clickable hit = ui->clickables.items[i];
        if (!points_into(press, hit.area))
            continue;
        if (hit.act)
            hit.act(ui, hit.value);
        return;
    }
}

static void turn_wheel(struct ui *ui, const struct press *press)
{
    bool down = press->code == PRESS_WHEEL_DOWN;
    if (ui->picker.menu) {
        picker_press(ui, &(struct press){.code = down ? PRESS_DOWN : PRESS_UP});
        return;
    }
    for (size_t i = 0; i < PANE_COUNT; i++) {
        if (!points_into(press, ui->areas[i]))
            continue;
        /* A step larger than the window would pass over rows that must be seen. */
        int rows = (int)size_min(WHEEL_ROWS, size_max(size_less(ui->areas[i].height, 2), 1));
        panes[i]->scroll(ui, down ? rows : -rows);
    }
}

bool mouse_press(struct ui *ui, const struct press *press)
{
    if (press->code < PRESS_CLICK || press->code > PRESS_OTHER_MOUSE)
        return false;
    if (press->code == PRESS_OTHER_MOUSE || ui->now_ms < ui->pasting_until_ms)
        return true;
    string_replace(&ui->hint, NULL);
    ui->quit_armed = ui->rewind_armed = false;
    (press->code == PRESS_CLICK ? click : turn_wheel)(ui, press);
    return true;
}
