/* A Seatbelt profile for each role and worker. Only a worker's powers allow an operation on a path, a socket, a service
 * or another process. */
#include "core/os/confine/confine.h"

#include "core/base/encoding.h"
#include "core/os/confine/macos/seatbelt_system.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <stdlib.h>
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

static const char network_rules[] =
    "(allow network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\"))\n"
    "(allow network-bind network-inbound (local ip))\n"
    "(allow system-socket sysctl-read file-read-metadata)\n"
    "(allow mach-lookup (global-name \"com.apple.dnssd.service\" \"com.apple.trustd\" \"com.apple.trustd.agent\"\n"
    "  \"com.apple.SystemConfiguration.configd\" \"com.apple.SystemConfiguration.DNSConfiguration\"\n"
    "  \"com.apple.system.opendirectoryd.libinfo\" \"com.apple.system.notification_center\"))\n"
    "(allow file-read* file-map-executable (subpath \"/System\") (subpath \"/usr/lib\"))\n"
    "(allow file-read* (subpath \"/private/etc/ssl\") (literal \"/private/etc/hosts\" \"/private/etc/services\"\n"
    "  \"/private/var/run/resolv.conf\" \"/dev/urandom\") (regex "
    "#\"^/(opt/homebrew|usr/local)/etc/(openssl|ca-cert)\"))\n";

static const char file_rules[] = "(allow file-read-metadata sysctl-read)\n"
                                 "(allow process-info-listpids process-info-pidinfo process-info-pidfdinfo)\n";

static bool seatbelt_apply(const struct buf *profile, struct error *err)
{
    char *complaint = NULL;
    if (sandbox_init(buf_string(profile), 0, &complaint) == 0)
        return true;
    error_format(err, ERROR_NO_SANDBOX,
                 "cannot confine this process: %s; Holdfast cannot run inside another sandbox on macOS",
                 complaint ? complaint : "Seatbelt refused the profile");
    sandbox_free_error(complaint);
    return false;
}

static bool seatbelt_check(struct error *err)
{
    AUTO_FD int root = open("/", O_RDONLY | O_CLOEXEC);
    return root < 0 || error_set(err, ERROR_NO_SANDBOX, "cannot confine this process: this system ignores Seatbelt");
}

/* Seatbelt matches real paths. */
static void seatbelt_allow_each(struct buf *profile, const char *operations, const char *filter,
                                const struct strings *paths)
{
    for (size_t i = 0; paths && i < paths->count; i++) {
        AUTO_FREE char *real = realpath(paths->items[i], NULL);
        if (!real)
            continue;
        buf_format(profile, "(allow %s (require-all %s(subpath \"", operations, filter);
        for (const char *at = real; *at; at++) {
            if (*at == '"' || *at == '\\')
                buf_append_byte(profile, '\\');
            buf_append_byte(profile, *at);
        }
        buf_append_string(profile, "\")))\n");
    }
}

bool confine_self(enum role role, struct error *err)
{
    encoding_prepare();
    AUTO_BUF struct buf profile = {0};
    buf_append_string(&profile, common);
    for (size_t i = 0; role == ROLE_UI && i < COUNT_OF(terminal_requests); i++)
        buf_format(&profile, "(allow file-ioctl (ioctl-command %lu))\n", terminal_requests[i]);
    /* Only the reader compiles patterns to machine code. */
    buf_format(&profile, "(%s dynamic-code-generation)\n", role == ROLE_READER ? "allow" : "deny");
    return seatbelt_apply(&profile, err) && seatbelt_check(err);
}

bool confine_worker(const struct confinement *confinement, struct error *err)
{
    encoding_prepare();
    const unsigned powers = confinement->powers;
    if (confine_shortfall(powers))
        return true;
    AUTO_BUF struct buf profile = {0};
    buf_append_string(&profile, common);
    buf_format(&profile, "(deny dynamic-code-generation)\n(allow file-ioctl (ioctl-command %lu %lu %lu))\n",
               (unsigned long)FIONREAD, (unsigned long)FIONBIO, (unsigned long)FIOASYNC);
    if (powers & POWER_NETWORK)
        buf_append_string(&profile, network_rules);
    if (powers & POWER_FILES)
        buf_append_string(&profile, file_rules);
    if (powers)
        seatbelt_allow_each(&profile, "file-read*", "", confinement->readable);
    if (powers & POWER_FILES)
        seatbelt_allow_each(&profile, "file-read* file-write* file-link", "", confinement->writable);
    if (powers & POWER_FILES)
        seatbelt_allow_each(&profile, "file-read-data", "(vnode-type DIRECTORY) ", confinement->listable);
    if (powers & POWER_LOCAL_SOCKETS)
        seatbelt_allow_each(&profile, "network-outbound", "", confinement->writable);
    return seatbelt_apply(&profile, err) && (powers || seatbelt_check(err));
}

const char *confine_shortfall(unsigned powers)
{
    if (powers & (POWER_READERS | POWER_SANDBOXES))
        return "it is not confined, because Seatbelt would then refuse to confine the programs that it starts";
    return NULL;
}

bool confine_narrow(const struct confinement *confinement, struct error *err)
{
    return confine_worker(confinement, err);
}
