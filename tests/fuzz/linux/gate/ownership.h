/* Which simulated process owns each block of memory and each descriptor. A worker leaves it to the kernel to release
 * them when it exits, so this does the kernel's part. What is left after a run is then a leak of the gate's. */
#pragma once

/* Call it once. What a library keeps for good must be set up before, or the first process to use it would own it. */
void ownership_begin(void);
/* What is allocated or opened from now on is this owner's. NULL is the gate, of which nothing is ever released. */
void ownership_switch(const void *owner);
void ownership_release(const void *owner);
