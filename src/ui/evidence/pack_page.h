/* What verifying a pack found, for people. */
#pragma once

#include "ui/evidence/page.h"

/* `findings` is from pack_verify, and for HTML has the runs' accounts. As text it is a summary; as HTML, everything. */
void pack_page_write(struct page *page, const cJSON *findings);
/* The table of runs alone, with what could not be checked in them. */
void pack_page_write_runs(struct page *page, const cJSON *findings);
