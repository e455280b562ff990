#include "sandbox/tree/workspace/holders.h"

enum writers holders_ask_kernel(int folder, const char *leaf)
{
    (void)folder;
    (void)leaf;
    return WRITERS_UNKNOWN;
}

void holders_list_open(struct map *files, bool writing)
{
    (void)writing;
    (void)files;
}

void holders_list_mounted(struct map *mounted, const struct root *root)
{
    (void)mounted;
    (void)root;
}
