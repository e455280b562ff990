/* Choosing the locale by which text is measured and drawn. See ui/text/cells.h. */
#pragma once

/* Sets a UTF-8 locale, unless none is installed or the environment names a terminal or a character set without Unicode.
 * A bare LANG=C is usually an oversight, so it does not count. Call it before any line is made, and before the process
 * is confined. */
void charset_choose(void);
