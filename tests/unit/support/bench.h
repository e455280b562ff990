/* A screen that a test drives with events and terminal bytes, and with a clock that the test sets. */
#pragma once

#include "support/rows.h"

#include "ui/panes/review.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct bench {
    struct ui ui;
    struct grid grid;
    struct keyboard keyboard;
    struct buf text;
    size_t width, height;
    int64_t now;
};

#define PAGE_DOWN "\033[6~"
#define PAGE_UP "\033[5~"
#define PASTE(text) "\033[200~" text "\033[201~"

static inline const char *screen(struct bench *bench)
{
    grid_reset(&bench->grid, bench->width, bench->height);
    ui_draw(&bench->ui, &bench->grid, bench->now);
    buf_truncate(&bench->text, 0);
    grid_write(&bench->text, &bench->grid);
    return buf_string(&bench->text);
}

static inline const char *resize(struct bench *bench, size_t width, size_t height)
{
    bench->width = width;
    bench->height = height;
    return screen(bench);
}

/* Apostrophes stand for quotes. */
static inline void event_with(struct bench *bench, const char *source, struct view body)
{
    AUTO_FREE char *text = string_copy(source);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    AUTO_JSON cJSON *json = NULL;
    struct error err;
    assert_ok(json_parse(&json, view_of(text), &err), &err);
    ui_receive(&bench->ui, json, body);
}

PRINTF_LIKE(2, 3) static inline void event(struct bench *bench, const char *format, ...)
{
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    assert_in_range(vsnprintf(text, sizeof text, format, arguments), 0, sizeof text - 1);
    va_end(arguments);
    event_with(bench, text, VIEW(""));
}

static inline void type(struct bench *bench, const char *bytes)
{
    buf_append_string(&bench->keyboard.bytes, bytes);
    for (struct press press; keyboard_next(&bench->keyboard, &press, true); screen(bench))
        ui_press(&bench->ui, &press, bench->now);
}

static inline void type_later(struct bench *bench, const char *bytes)
{
    bench->now += REVIEW_DELAY_MS;
    type(bench, bytes);
}

/* All the ops made since the last call. */
static inline const char *ops(struct bench *bench)
{
    buf_truncate(&bench->text, 0);
    for (cJSON *op; (op = ui_take_op(&bench->ui)); cJSON_Delete(op))
        json_write(&bench->text, op);
    for (size_t i = 0; i < bench->text.len; i++)
        if (bench->text.data[i] == '"')
            bench->text.data[i] = '\'';
    return buf_string(&bench->text);
}

#define APPROVED(id) "{'type':'answer','request':" #id ",'hash':'h" #id "','answer':'once'}"

static inline int open_bench(void **state)
{
    struct bench *bench = *state = memory_new(1, sizeof *bench);
    *bench = (struct bench){.width = 80, .height = 24, .now = 1000};
    event(bench, "{'type':'hello','setup':false,'modes':['plan','ask'],'offers':[]}");
    event(bench, "{'type':'run_start','workspace':'/w/shop','branch':'main','mode':'ask','model':'m1',"
                 "'network':'on','policy_hash':'0123456789'}");
    event(bench, "{'type':'boundary','id':'shell_network','status':'enforced','mechanism':'namespace'}");
    screen(bench);
    return 0;
}

static inline int close_bench(void **state)
{
    struct bench *bench = *state;
    ui_free(&bench->ui);
    grid_free(&bench->grid);
    keyboard_free(&bench->keyboard);
    buf_free(&bench->text);
    free(bench);
    return 0;
}

#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, open_bench, close_bench)
