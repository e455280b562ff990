/* Seatbelt's entry points, which libSystem exports and no public header declares for profiles given as text. */
#pragma once

#include <stdint.h>

/* `parameters` is names and values in turn, ending with NULL. Zero on success. */
int sandbox_init_with_parameters(const char *profile, uint64_t flags, const char *const parameters[], char **complaint);
int sandbox_init(const char *profile, uint64_t flags, char **complaint);
void sandbox_free_error(char *complaint);
