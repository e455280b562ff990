#include "core/os/confine/linux/ruleset.h"

#include "core/os/file.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { QUERY_VERSION = 1, RULE_PATH_BENEATH = 1 };
enum { RIGHTS_OF_FILES = RIGHT_EXECUTE | RIGHT_WRITE_FILE | RIGHT_READ_FILE | RIGHT_TRUNCATE | RIGHT_OUTSIDE_SOCKETS };

struct ruleset_attributes {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
};

struct __attribute__((packed)) path_rule {
    uint64_t rights;
    int32_t fd;
};

long ruleset_abi(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, QUERY_VERSION);
}

int ruleset_create(uint64_t rights, uint64_t scopes)
{
    const struct ruleset_attributes attributes = {.files = rights, .scopes = scopes};
    return (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
}

bool ruleset_grant(int ruleset, int opened, uint64_t rights)
{
    AUTO_FD int fd = opened;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return true;
    const struct path_rule rule = {S_ISDIR(status.st_mode) ? rights : rights & RIGHTS_OF_FILES, fd};
    return !rule.rights || syscall(SYS_landlock_add_rule, ruleset, RULE_PATH_BENEATH, &rule, 0) == 0;
}

bool ruleset_enforce(int ruleset, bool complete, struct error *err)
{
    return (complete && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0) ||
           error_errno(err, "cannot apply Landlock rules");
}
