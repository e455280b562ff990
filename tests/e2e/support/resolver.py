"""A stand-in for DNS, preloaded into the program: every name is 127.0.0.1, and no query leaves the process."""
import subprocess

SOURCE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A confined process can open no file, so the log is mapped as the program starts. */
static struct { uint32_t used; char names[65532]; } *lookups;

__attribute__((constructor)) static void map_log(void)
{
    int fd = open(PLACE, O_RDWR);
    lookups = mmap(NULL, sizeof *lookups, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found)
{
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    uint32_t at = __atomic_fetch_add(&lookups->used, strlen(name) + 1, __ATOMIC_SEQ_CST);
    if (at + strlen(name) < sizeof lookups->names)
        strcpy(lookups->names + at, name);
    return real("127.0.0.1", service, &numeric, found);
}
"""


def preload(world, source, place):
    """Compiles a library for the later runs of `world`. In it, PLACE is the path `place`."""
    library = place.with_suffix(".so")
    subprocess.run(["cc", "-shared", "-fPIC", f'-DPLACE="{place}"', "-o", library, "-x", "c", "-", "-ldl"],
                   input=source, text=True, check=True)
    world.env["LD_PRELOAD"] = str(library)


class Resolver:
    """Takes effect in each later run of `world`. It needs Linux, and a libcurl that resolves through libc."""

    def __init__(self, world):
        self.log = world.outside / "resolved"
        self.log.write_bytes(bytes(65536))
        preload(world, SOURCE, self.log)

    @property
    def names(self):
        """Each name that was looked up."""
        return self.log.read_bytes()[4:].replace(b"\0", b" ").decode().split()
