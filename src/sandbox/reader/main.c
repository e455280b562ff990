/* holdfast-reader: the jobs that parse what the model or the repository wrote, kept out of the gate. */
#include "core/base/error.h"
#include "core/os/child_entry.h"
#include "core/os/process.h"
#include "sandbox/reader/match.h"

#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    if (count != 3 || !string_equal(arguments[1], "match")) {
        (void)fputs("holdfast-reader is started by holdfast, and is of no use by itself\n", stderr);
        return STATUS_USAGE;
    }
    process_close_from(STDERR_FILENO + 1);
    /* Exit handlers may need calls that are refused by now. */
    _exit(match_serve(arguments[2]));
}
