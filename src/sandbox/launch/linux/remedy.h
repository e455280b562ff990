/* What to do where user namespaces were tried and refused. The system's settings only choose the words. */
#pragma once

/* `root` goes before each path that is looked at: "" for this system. The result is static. */
const char *remedy_for_namespaces(const char *root);
