#include "core/os/attempts.h"

#include "core/os/file.h"
#include "core/os/process.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool attempts_open(const char *path)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0;
}

static bool attempts_connect(uint16_t port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    AUTO_FD int fd = socket(AF_INET, SOCK_STREAM, 0);
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

static bool attempts_fork(void)
{
    pid_t pid = fork();
    if (pid == 0)
        _exit(STATUS_DONE);
    if (pid > 0)
        (void)waitpid(pid, NULL, 0);
    return pid > 0;
}

static bool attempts_see_variable(const char *value)
{
    AUTO_STRINGS struct strings variables = {0};
    process_environment(&variables);
    for (size_t i = 0; i < variables.count; i++)
        if (strstr(variables.items[i], value))
            return true;
    return false;
}

cJSON *attempts_make(const cJSON *aims)
{
    cJSON *worked = json_new_object();
    const cJSON *file;
    cJSON_ArrayForEach(file, json_get(aims, "files"))
        if (file->string && cJSON_IsString(file))
            json_set_bool(worked, file->string, attempts_open(file->valuestring));
    json_set_bool(worked, "connect", attempts_connect((uint16_t)json_integer(aims, "port", 0)));
    json_set_bool(worked, "fork", attempts_fork());
    /* Signal 0 is checked like any other, and never delivered. */
    json_set_bool(worked, "signal", kill((pid_t)json_integer(aims, "gate", getpid()), 0) == 0);
    json_set_bool(worked, "see the key", attempts_see_variable(json_text(aims, "key")));
    return worked;
}
