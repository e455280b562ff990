#include "core/os/confine/linux/paths.h"

#include "core/os/confine/linux/ruleset.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READING = RIGHT_READ_FILE | RIGHT_LIST,
    LOADS_CODE = POWER_NETWORK | POWER_READERS,
    USES_PATHS = POWER_NETWORK | POWER_LOCAL_SOCKETS | POWER_FILES | POWER_READERS,
};

/* clang-format off */
/* What the system's own code needs, for a worker that has any of `powers`. Links are followed. */
static const struct {
    unsigned powers;
    uint64_t rights;
    const char *paths[20];
} system_paths[] = {
    {LOADS_CODE, RIGHTS_READ,
     {"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store", "/gnu/store", "/etc/ld.so.cache"}},
    {POWER_NETWORK, READING,
     {"/etc/hosts", "/etc/host.conf", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services", "/etc/protocols",
      "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs",
      "/etc/pki/tls/openssl.cnf", "/etc/pki/ca-trust", "/etc/ca-certificates", "/etc/crypto-policies", "/etc/gnutls",
      "/usr/share/ca-certificates", "/usr/local/share/ca-certificates", "/usr/share/crypto-policies",
      "/var/lib/ca-certificates"}},
    {POWER_NETWORK, RIGHT_OUTSIDE_SOCKETS, {"/run/systemd/resolve", "/run/nscd", "/var/run/nscd", "/run/avahi-daemon"}},
    {POWER_FILES, READING, {"/proc"}},
    {POWER_READERS, RIGHTS_READ, {"/bin", "/usr/bin", "/usr/local/bin", "/usr/libexec"}},
    {POWER_READERS, READING, {"/etc/gitconfig", "/usr/share/git-core"}},
    {POWER_READERS, RIGHT_READ_FILE | RIGHT_WRITE_FILE, {"/dev/null"}},
    {USES_PATHS, RIGHT_READ_FILE, {"/dev/urandom", "/etc/localtime"}},
};
/* clang-format on */

struct granting {
    int ruleset;
    uint64_t handled;
    bool complete;
};

static void paths_grant(struct granting *granting, const char *path, uint64_t rights)
{
    if (granting->complete)
        granting->complete =
            ruleset_grant(granting->ruleset, open(path, O_PATH | O_CLOEXEC), rights & granting->handled);
}

static void paths_grant_each(struct granting *granting, const struct strings *paths, uint64_t rights)
{
    for (size_t i = 0; paths && i < paths->count; i++)
        paths_grant(granting, paths->items[i], rights);
}

/* Grants the folder that really holds `file`, unless that is the root. */
static void paths_grant_folder_of(struct granting *granting, const char *file, uint64_t rights)
{
    AUTO_FREE char *real = realpath(file, NULL);
    char *slash = real ? strrchr(real, '/') : NULL;
    if (!slash || slash == real)
        return;
    *slash = '\0';
    paths_grant(granting, real, rights);
}

/* The readers need the libraries that this program was linked with, wherever those are installed. */
static int paths_grant_library(struct dl_phdr_info *library, size_t size, void *granting)
{
    (void)size;
    if (library->dlpi_name[0] == '/')
        paths_grant(granting, library->dlpi_name, RIGHTS_READ);
    return 0;
}

/* A rule holds for one inode, and this file is replaced whenever the machine joins another network, so the files of its
 * folder are granted too. Not to root, who could read the system's secrets there. */
static void paths_grant_resolver(struct granting *granting)
{
    paths_grant(granting, "/etc/resolv.conf", RIGHT_READ_FILE);
    if (geteuid() != 0)
        paths_grant_folder_of(granting, "/etc/resolv.conf", RIGHT_READ_FILE);
}

static uint64_t paths_known_rights(long abi)
{
    uint64_t rights = RIGHTS_READ | RIGHT_WRITE_FILE | RIGHTS_REMOVE_AND_MAKE;
    if (abi >= ABI_REFER)
        rights |= RIGHT_REFER;
    if (abi >= ABI_TRUNCATE)
        rights |= RIGHT_TRUNCATE;
    if (abi >= ABI_DEVICES)
        rights |= RIGHT_DEVICE_CONTROL;
    if (abi >= ABI_SOCKETS)
        rights |= RIGHT_OUTSIDE_SOCKETS;
    return rights;
}

/* Landlock's first version refuses every rename from one folder to another, which a worker with files needs. */
static bool paths_can_be_limited(unsigned powers, long abi)
{
    return abi >= ((powers & POWER_FILES) ? ABI_REFER : 1);
}

static bool paths_limit(const struct confinement *confinement, long abi, struct error *err)
{
    const unsigned powers = confinement->powers;
    const uint64_t handled = paths_known_rights(abi);
    AUTO_FD int ruleset = ruleset_create(handled, abi >= ABI_SCOPES ? SCOPE_SIGNALS | SCOPE_ABSTRACT_SOCKETS : 0);
    struct granting granting = {ruleset, handled, ruleset >= 0};
    for (size_t i = 0; i < COUNT_OF(system_paths); i++)
        for (size_t j = 0; j < COUNT_OF(system_paths[i].paths) && system_paths[i].paths[j]; j++)
            if (system_paths[i].powers & powers)
                paths_grant(&granting, system_paths[i].paths[j], system_paths[i].rights);
    if (powers & POWER_NETWORK)
        paths_grant_resolver(&granting);
    if (powers & POWER_READERS) {
        paths_grant_folder_of(&granting, "/proc/self/exe", RIGHTS_READ);
        dl_iterate_phdr(paths_grant_library, &granting);
    }
    paths_grant_each(&granting, confinement->readable, (powers & POWER_READERS) ? RIGHTS_READ : READING);
    paths_grant_each(&granting, confinement->listable, RIGHT_LIST);
    paths_grant_each(&granting, confinement->writable, READING | RIGHTS_WRITE | RIGHT_OUTSIDE_SOCKETS);
    return ruleset_enforce(ruleset, granting.complete, err);
}

bool paths_confine(const struct confinement *confinement, struct error *err)
{
    const unsigned powers = confinement->powers;
    /* Commands would inherit the launcher's ruleset. With rules on paths it would refuse their mounts, and without any
     * it would refuse their renames between folders. */
    if (!powers || (powers & POWER_SANDBOXES))
        return true;
    long abi = ruleset_abi();
    return !paths_can_be_limited(powers, abi) || paths_limit(confinement, abi, err);
}

const char *paths_shortfall(unsigned powers)
{
    long abi = ruleset_abi();
    if (!powers || (powers & POWER_SANDBOXES) || paths_can_be_limited(powers, abi))
        return NULL;
    if (abi < 1)
        return "this kernel has no Landlock, so nothing limits which files it opens";
    return "limiting which files it opens needs the Landlock of Linux 5.19";
}
