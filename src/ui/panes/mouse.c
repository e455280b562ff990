#include "ui/panes/mouse.h"

#include "ui/panes/pane.h"

enum { WHEEL_ROWS = 3 };

static bool points_into(const struct press *press, struct area area)
{
    return press->column >= area.left && press->column - area.left < area.width && press->row >= area.top &&
           press->row - area.top < area.height;
}

void mouse_offer_button(struct ui *ui, struct area area, click_function *act, click_function *release, size_t value)
{
    if (ui->clickables.count < CLICKABLES_MAX)
        ui->clickables.items[ui->clickables.count++] = (struct clickable){area, act, value, release};
}

void mouse_offer(struct ui *ui, struct area area, click_function *act, size_t value)
{
    mouse_offer_button(ui, area, act, NULL, value);
}

void mouse_focus(struct ui *ui, size_t pane)
{
    ui->focus = (enum pane_id)pane;
    ui->pane_chosen = true;
}

static struct clickable target_of(const struct ui *ui, const struct press *press)
{
    for (size_t i = ui->clickables.count; i--;)
        if (points_into(press, ui->clickables.items[i].area))
            return ui->clickables.items[i];
    return (struct clickable){0};
}

static void mouse_click(struct ui *ui, const struct press *press)
{
    struct clickable hit = ui->clickables.held = target_of(ui, press);
    if (hit.act)
        hit.act(ui, hit.value);
}

static void let_go(struct ui *ui, const struct press *press, struct clickable held)
{
    struct clickable hit = target_of(ui, press);
    if (hit.release && hit.release == held.release && hit.value == held.value)
        hit.release(ui, hit.value);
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
    struct clickable held = ui->clickables.held;
    ui->clickables.held = (struct clickable){0};
    if (press->code < PRESS_CLICK || press->code > PRESS_OTHER_MOUSE)
        return false;
    if (press->code == PRESS_OTHER_MOUSE || ui->now_ms < ui->pasting_until_ms)
        return true;
    if (press->code == PRESS_RELEASE) {
        let_go(ui, press, held);
        return true;
    }
    string_replace(&ui->hint, NULL);
    ui->quit_armed = ui->rewind_armed = false;
    (press->code == PRESS_CLICK ? mouse_click : turn_wheel)(ui, press);
    return true;
}
