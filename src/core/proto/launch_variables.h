/* Which of the person's environment variables reach the launcher. Each is a list of names with spaces between them. */
#pragma once

/* The variables that every sandbox inherits, and the others that the launcher reads. */
extern const char launch_inherited_variables[];
extern const char launch_consulted_variables[];
