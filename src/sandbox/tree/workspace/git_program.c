#include "sandbox/tree/workspace/git_program.h"

#include "core/os/descriptor.h"
#include "sandbox/tree/workspace/roots.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

const char *git_program_of_system(void)
{
    static const char *const programs[] = {"/usr/local/bin/git", "/usr/bin/git", "/bin/git"};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (access(programs[i], X_OK) == 0)
            return programs[i];
    return NULL;
}

static bool git_program_is_usable(const char *named, const char *real, const struct layout *layout)
{
    for (size_t i = 0; i < layout->root_count; i++)
        if (path_within(named, layout->roots[i].path) || path_within(real, layout->roots[i].path))
            return false;
    char start[4] = {0};
    AUTO_FD int fd = open(real, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return view_ends(view_of(real), "/bin/git") && access(real, X_OK) == 0 && fd >= 0 &&
           read(fd, start, sizeof start) == (ssize_t)sizeof start && start[0] != '#';
}

char *git_program_on_path(const struct layout *layout)
{
    struct view rest = view_of(getenv("PATH"));
    for (struct view folder; view_split(&rest, ':', &folder);) {
        AUTO_FREE char *named = string_format("%.*s/git", VIEW_ARGS(folder));
        AUTO_FREE char *real = view_starts(folder, "/") ? realpath(named, NULL) : NULL;
        if (real && git_program_is_usable(named, real, layout))
            return string_copy(real);
    }
    return NULL;
}

char *git_program_libraries(const char *program)
{
    struct view folder = {program, path_parent_length(view_of(program))};
    return string_format("%.*s/lib", (int)path_parent_length(folder), program);
}

const char *git_program_for(const char *on_path, const char *directory)
{
    AUTO_FREE char *tables = path_join(directory, "reftable");
    const char *system = git_program_of_system();
    return on_path && (!system || access(tables, F_OK) == 0) ? on_path : system;
}
