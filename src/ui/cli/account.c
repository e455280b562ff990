#include "ui/cli/account.h"

#include "ui/cli/cli.h"
#include "ui/evidence/account.h"
#include "ui/evidence/account_page.h"
#include "ui/evidence/run_list.h"

static bool add_line(void *account, const struct chain *chain, struct view line, struct view type, struct error *err)
{
    (void)chain;
    (void)type;
    AUTO_JSON cJSON *record = NULL;
    if (!json_parse_object(&record, line, err))
        return error_set(err, ERROR_CHECK, "%s", err->message);
    account_add(account, record);
    return true;
}

static const struct listed_run *choose_run(const struct run_list *list, const struct strings *operands,
                                           struct error *err)
{
    const char *id = operands->count ? operands->items[0] : NULL;
    const struct listed_run *run = id ? run_list_find(list, id) : NULL;
    for (size_t i = list->count; !id && !run && i--;)
        run = list->runs[i]->pruned ? NULL : list->runs[i];
    if (operands->count > 1)
        error_format(err, ERROR_USAGE, "report takes one run; did you mean holdfast report verify?");
    else if (!run && id)
        error_format(err, ERROR_NOT_FOUND, "there is no run %s; holdfast report verify lists the runs", id);
    else if (!run)
        error_format(err, ERROR_NOT_FOUND, "there are no runs in %s", list->folders->audit);
    else if (run->pruned)
        error_format(err, ERROR_NOT_FOUND, "the run %s was pruned", id);
    else
        return run;
    return NULL;
}

static void write_account(struct page *page, const cJSON *account, const char *format)
{
    if (string_equal(format, "json")) {
        json_write(&page->out, account);
        buf_append_byte(&page->out, '\n');
        return;
    }
    AUTO_FREE char *title = string_format("Holdfast run %s", json_text(account, "run_id"));
    page->html = string_equal(format, "html");
    page_begin(page, title);
    account_page_write(page, account, 2);
    page_end(page);
}

static enum status report_run(const struct run_list *list, const struct listed_run *run, const char *format)
{
    CLEANUP(account_free) struct account account = {0};
    AUTO_CHAIN struct chain chain = {.visit = add_line, .context = &account};
    struct error err = {0};
    enum run_state state = run_list_judge(list, run, NULL, &chain, &err);
    if (state == RUN_UNREADABLE)
        return terminal_complain(&err);
    if (state != RUN_BROKEN && list->broken)
        error_format(&err, ERROR_CHECK, "the ledger is broken at %s", list->fault.message);
    bool broken = state == RUN_BROKEN || list->broken;
    AUTO_JSON cJSON *json = account_finish(&account);
    json_set_view(json, "run_id", view_of(run->id));
    account_set_chain(json, &chain, broken ? err.message : NULL);
    CLEANUP(page_free) struct page page = {0};
    write_account(&page, json, format);
    return cli_print(broken ? STATUS_CHECK : STATUS_DONE, buf_view(&page.out));
}

enum status cli_report(const struct options *options)
{
    CLEANUP(folders_free) struct folders folders = {0};
    AUTO_RUN_LIST struct run_list list = {0};
    struct error err = {0};
    if (!folders_find(&folders, &err) || !run_list_load(&list, &folders, NULL, false, &err))
        return terminal_complain(&err);
    const struct listed_run *run = choose_run(&list, &options->operands, &err);
    return run ? report_run(&list, run, options->format) : terminal_complain(&err);
}
