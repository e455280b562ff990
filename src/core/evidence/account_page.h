/* A run's account, for people. */
#pragma once

#include "core/evidence/page.h"

/* `account` is from account_finish, with a `chain` of `ok`, `closed` and `text`. Its sections get headings of `level`.
 * The timeline is in HTML alone. */
void account_page_write(struct page *page, const cJSON *account, int level);
