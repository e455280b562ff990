/* A run's account, for people. */
#pragma once

#include "ui/evidence/page.h"

/* `account` is from account_finish, with a `chain` of `ok`, `closed` and `text`. Its sections get headings of `level`.
 * The timeline is in HTML alone. */
void account_page_write(struct page *page, const cJSON *account, int level);
/* A table of the `opened` of a `run_start` or a trust report. NULL means that it was not recorded. */
void account_page_write_openings(struct page *page, const cJSON *opened);
