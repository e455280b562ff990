#include "ownership.h"

#include "fuzz.h"

#include <errno.h>
#include <poll.h>
#include <sanitizer/allocator_interface.h>
#include <stdlib.h>
#include <unistd.h>

__typeof__(poll) __real_poll;

enum { MAX_BLOCKS = 1 << 17, BUCKET_COUNT = 16381, MAX_DESCRIPTORS = 320 };

/* The hooks run inside the allocator, so their table is static. */
static struct block {
    void *address;
    const void *owner; /* NULL while the entry is spare */
    struct block *next;
} blocks[MAX_BLOCKS];
static struct block *buckets[BUCKET_COUNT];
static struct block *spare_blocks;
static size_t blocks_used;

static struct descriptor {
    bool open;
    const void *owner;
} descriptors[MAX_DESCRIPTORS];

static const void *current_owner;

static void ownership_on_malloc(const volatile void *address, size_t size)
{
    (void)size;
    if (!current_owner)
        return;
    struct block *block = spare_blocks;
    if (block)
        spare_blocks = block->next;
    else
        block = &blocks[blocks_used++];
    REQUIRE(blocks_used < MAX_BLOCKS);
    struct block **bucket = &buckets[(uintptr_t)address % BUCKET_COUNT];
    *block = (struct block){(void *)address, current_owner, *bucket};
    *bucket = block;
}

static void ownership_on_free(const volatile void *address)
{
    struct block **link = &buckets[(uintptr_t)address % BUCKET_COUNT];
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    struct block *block = *link;
    if (!block)
        return;
    *link = block->next;
    *block = (struct block){.next = spare_blocks};
    spare_blocks = block;
}

void ownership_begin(void)
{
    REQUIRE(__sanitizer_install_malloc_and_free_hooks(ownership_on_malloc, ownership_on_free));
}

/* One poll tells which descriptors are open. The kernel gives out the lowest numbers, so the search ends at a long
 * enough row of closed ones. */
static void ownership_note_descriptors(void)
{
    enum { BATCH = 32 };
    bool more = true;
    for (int first = 0; more; first += BATCH) {
        REQUIRE(first < MAX_DESCRIPTORS);
        struct pollfd batch[BATCH];
        for (int i = 0; i < BATCH; i++)
            batch[i] = (struct pollfd){.fd = first + i};
        while (__real_poll(batch, BATCH, 0) < 0)
            REQUIRE(errno == EINTR);
        more = false;
        for (int i = 0; i < BATCH; i++) {
            struct descriptor *descriptor = &descriptors[first + i];
            bool open = !(batch[i].revents & POLLNVAL);
            more = more || open || descriptor->open;
            if (open != descriptor->open)
                *descriptor = (struct descriptor){open, open ? current_owner : NULL};
        }
    }
}

void ownership_switch(const void *owner)
{
    ownership_note_descriptors();
    current_owner = owner;
}

void ownership_release(const void *owner)
{
    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
        if (descriptors[fd].owner == owner) {
            close(fd);
            descriptors[fd] = (struct descriptor){0};
        }
    for (size_t i = 0; i < blocks_used; i++)
        if (blocks[i].owner == owner)
            free(blocks[i].address);
}
