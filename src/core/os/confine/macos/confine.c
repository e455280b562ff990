/* A Seatbelt profile for each role. None allows an operation on a path, a socket, a service or another process. */
#include "core/os/confine/confine.h"

#include "core/os/confine/macos/seatbelt_system.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

/* The second denial names what the default leaves allowed. */
static const char common[] = "(version 1)\n"
                             "(deny default)\n"
                             "(deny process-info* file-map-executable file-ioctl file-write* file-link nvram*)\n"
                             "(deny system-fcntl (fcntl-command 80 110))\n"
                             "(allow signal (target self))\n";

/* The terminal's modes and size, and the two that F_SETFL issues. Not TIOCSTI, which types into it. */
static const unsigned long terminal_requests[] = {TIOCGETA,  TIOCSETA,   TIOCSETAW, TIOCSETAF, TIOCFLUSH,
                                                  TIOCDRAIN, TIOCGWINSZ, FIONREAD,  FIONBIO,   FIOASYNC};

bool confine_self(enum role role, struct error *err)
{
    AUTO_BUF struct buf profile = {0};
    buf_append_string(&profile, common);
    for (size_t i = 0; role == ROLE_UI && i < COUNT_OF(terminal_requests); i++)
        buf_format(&profile, "(allow file-ioctl (ioctl-command %lu))\n", terminal_requests[i]);
    /* Only the reader compiles patterns to machine code. */
    buf_format(&profile, "(%s dynamic-code-generation)\n", role == ROLE_READER ? "allow" : "deny");

    char *complaint = NULL;
    if (sandbox_init(buf_string(&profile), 0, &complaint) != 0) {
        error_format(err, ERROR_NO_SANDBOX,
                     "cannot confine this process: %s; Holdfast cannot run inside another sandbox on macOS",
                     complaint ? complaint : "Seatbelt refused the profile");
        sandbox_free_error(complaint);
        return false;
    }
    AUTO_FD int root = open("/", O_RDONLY | O_CLOEXEC);
    return root < 0 || error_set(err, ERROR_NO_SANDBOX, "cannot confine this process: this system ignores Seatbelt");
}
