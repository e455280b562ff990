"""A steady clock that a test can put forward, preloaded into the program."""
import mmap
import struct

from .resolver import preload

SOURCE = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *ahead;

__attribute__((constructor)) static void find_offset(void)
{
    int fd = open(PLACE, O_RDONLY);
    ahead = mmap(NULL, sizeof *ahead, PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_MONOTONIC && ahead && ahead != MAP_FAILED)
        now->tv_sec += *ahead;
    return result;
}
"""


class Clock:
    """Takes effect in each later run of `world`, when something next wakes it. It needs Linux."""

    def __init__(self, world):
        self.seconds = 0
        with world.write(world.outside / "clock", bytes(8)).open("r+b") as file:
            self.shared = mmap.mmap(file.fileno(), 8)
        preload(world, SOURCE, world.outside / "clock")

    def advance(self, seconds):
        self.seconds += seconds
        struct.pack_into("q", self.shared, 0, self.seconds)
