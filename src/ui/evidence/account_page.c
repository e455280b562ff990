#include "ui/evidence/account_page.h"

#include "ui/evidence/account.h"

#include <inttypes.h>

static const struct page_column facts[] = {
    {"Started", "started"},     {"Ended", "ended"},        {"Outcome", "stop_reason"}, {"Command", "command"},
    {"Workspace", "workspace"}, {"First mode", "mode"},    {"Model", "model"},         {"Endpoint", "origin"},
    {"Network", "network"},     {"Policy", "policy_hash"}, {"Commands", "commands"},   {"Holdfast", "version"},
};

static const struct section {
    const char *title;
    const char *list;
    bool html_only;
    struct page_column columns[PAGE_MAX_COLUMNS];
} sections[] = {
    {"Refused",
     "refused",
     false,
     {{"Record", "seq"},
      {"What", "what"},
      {"Why", "rule"},
      {"By", "by"},
      {"Times", "count"},
      {"How it is known", "basis"}}},
    {"Approvals",
     "approvals",
     false,
     {{"Record", "seq"},
      {"Answer", "answer"},
      {"By", "client"},
      {"User id", "uid"},
      {"Process", "pid"},
      {"Asked because", "rule"},
      {"What", "what"}}},
    {"Grants", "grants", false, {{"Record", "seq"}, {"Change", "change"}, {"By", "client"}, {"What", "what"}}},
    {"Changed",
     "changed",
     false,
     {{"Change", "change"},
      {"Path", "path"},
      {"How", "how"},
      {"Allowed by", "allowed_by"},
      {"SHA-256 after", "after"}}},
    {"Drafted, which changes nothing in the workspace",
     "drafted",
     false,
     {{"Change", "change"}, {"Path", "path"}, {"Ignored output", "ignored"}, {"SHA-256 after", "after"}}},
    {"Drafts landed or dropped",
     "drafts",
     false,
     {{"Record", "seq"}, {"Draft", "draft"}, {"Outcome", "outcome"}, {"Paths", "count"}}},
    {"Ran",
     "ran",
     false,
     {{"Command", "command"},
      {"Job", "job"},
      {"MCP server", "server"},
      {"Files", "access"},
      {"Network", "network"},
      {"Outcome", "outcome"},
      {"Status", "exit_code"},
      {"Allowed by", "allowed_by"}}},
    {"MCP calls", "called", false, {{"Server", "server"}, {"Tool", "tool"}, {"Allowed by", "allowed_by"}}},
    {"Contacted",
     "contacted",
     false,
     {{"Host", "host"},
      {"Port", "port"},
      {"Inbound", "inbound"},
      {"Boundary", "boundary"},
      {"Outcome", "outcome"},
      {"Times", "count"},
      {"Sent", "bytes_sent"},
      {"Received", "bytes_received"},
      {"Allowed by", "allowed_by"}}},
    {"Read", "read", false, {{"How", "kind"}, {"Path", "path"}, {"Tool", "tool"}}},
    {"Boundaries", "boundaries", true, {{"Boundary", "id"}, {"Status", "status"}, {"Mechanism", "mechanism"}}},
    {"Timeline", "timeline", true, {{"Record", "seq"}, {"Time", "ts"}, {"Event", "type"}, {"What", "text"}}},
};

static void write_section(struct page *page, const cJSON *account, const struct section *section, int level)
{
    int64_t total = json_integer(json_get(account, "totals"), section->list, 0);
    AUTO_FREE char *title = string_format("%s (%" PRId64 ")", section->title, total);
    page_heading(page, level, title);
    if (total)
        page_table(page, json_array(account, section->list), section->columns);
    if (total > ACCOUNT_MAX_ROWS) {
        AUTO_FREE char *rest = string_format("%" PRId64 " more are in the log.", total - ACCOUNT_MAX_ROWS);
        page_paragraph(page, rest);
    }
}

void account_page_write_openings(struct page *page, const cJSON *opened)
{
    static const struct page_column columns[PAGE_MAX_COLUMNS] = {
        {"Boundary", "boundary"}, {"By", "key"},         {"What", "value"},
        {"From", "source"},       {"So that", "effect"}, {"Blocked by policy", "blocked"}};
    if (opened)
        page_table(page, opened, columns);
    else
        page_paragraph(page, "Unknown: that version of Holdfast did not record it.");
}

void account_page_write(struct page *page, const cJSON *account, int level)
{
    const cJSON *chain = json_get(account, "chain");
    page_verdict(page, json_true(chain, "ok") && json_true(chain, "closed"), json_text(chain, "text"));
    page_facts(page, account, facts, COUNT_OF(facts));
    if (page->html && level == 2) {
        page_paragraph(
            page, "Prompts, and commands unless the policy asks for full detail, appear as their size and a "
                  "salted digest. What a command reads is not recorded. That the sandbox kept a file from it is known "
                  "only from its output, which can mislead or say nothing.");
        page_contents(page);
    }
    if (json_get(account, "started") && !json_get(account, "revision"))
        page_paragraph(page, "An earlier Holdfast wrote this log. It counted only the bodies of its own requests, and "
                             "did not record files that the sandbox kept from a command.");
    page_heading(page, level, "Opened by the user");
    account_page_write_openings(page, json_array(account, "opened"));
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (page->html || !sections[i].html_only)
            write_section(page, account, &sections[i], level);
}
