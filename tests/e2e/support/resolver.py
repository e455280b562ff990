"""A stand-in for DNS, preloaded into the program: every name is 127.0.0.1, and no query leaves the process."""
import subprocess

SOURCE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <stdio.h>

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found)
{
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    FILE *log = fopen(PLACE, "a");
    fprintf(log, "%s\n", name);
    fclose(log);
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
        self.log.touch()
        preload(world, SOURCE, self.log)

    @property
    def names(self):
        """Each name that was looked up."""
        return self.log.read_text().split()
