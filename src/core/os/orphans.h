/* Lets a process wait for the workers of a child that it has killed. */
#pragma once

/* Makes each descendant whose parent dies a child of this process. Only Linux can; elsewhere it does nothing. */
void orphans_adopt(void);
