#include "sandbox/tree/workspace/deputy.h"

#include "core/os/child.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/reader/git/view_order.h"
#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/holders.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The most that one argument of a program may hold. */
#define MAX_TEXT KIB(127)

struct header {
    uint32_t errand;
    uint32_t size; /* of the text that follows */
};

union rights {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(VIEW_DESCRIPTOR_COUNT * sizeof(int))];
};

struct assignment {
    struct header header;
    struct buf text;
    int fds[VIEW_DESCRIPTOR_COUNT];
    size_t fd_count;
};

bool deputy_send(int deputy, enum errand errand, struct view text, const int *fds)
{
    struct header header = {errand, (uint32_t)text.len};
    union rights rights = {.header = {.cmsg_len = CMSG_LEN(VIEW_DESCRIPTOR_COUNT * sizeof *fds),
                                      .cmsg_level = SOL_SOCKET,
                                      .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&header, sizeof header}, .msg_iovlen = 1};
    if (fds) {
        memcpy(CMSG_DATA(&rights.header), fds, VIEW_DESCRIPTOR_COUNT * sizeof *fds);
        message.msg_control = &rights;
        message.msg_controllen = sizeof rights;
    }
    errno = deputy > 0 ? E2BIG : EPIPE;
    if (deputy <= 0 || text.len > MAX_TEXT)
        return false;
    ssize_t sent;
    while ((sent = sendmsg(deputy, &message, 0)) < 0 && errno == EINTR)
        continue;
    return sent == sizeof header && fd_write_all(deputy, text, "the deputy", NULL);
}

bool deputy_receive(int socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(socket, (char *)bytes + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static void deputy_free_assignment(struct assignment *assignment)
{
    buf_free(&assignment->text);
    for (size_t i = 0; i < assignment->fd_count; i++)
        close(assignment->fds[i]);
}

static bool deputy_take_assignment(struct assignment *assignment, int socket)
{
    struct header *header = &assignment->header;
    union rights rights = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){header, sizeof *header},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    if (recvmsg(socket, &message, MSG_WAITALL) != sizeof *header || header->size > MAX_TEXT)
        return false;
    if (message.msg_controllen) {
        if (rights.header.cmsg_type != SCM_RIGHTS || rights.header.cmsg_len != CMSG_LEN(sizeof assignment->fds))
            return false;
        memcpy(assignment->fds, CMSG_DATA(&rights.header), sizeof assignment->fds);
        assignment->fd_count = VIEW_DESCRIPTOR_COUNT;
    }
    if (!deputy_receive(socket, buf_reserve(&assignment->text, header->size), header->size))
        return false;
    buf_commit(&assignment->text, header->size);
    return true;
}

static char *deputy_find_field(struct view fields, char wanted)
{
    char tag;
    for (struct view value; field_next_tagged(&fields, &tag, &value);)
        if (tag == wanted)
            return view_copy(value);
    return NULL;
}

/* Programs that lie within a command's reach are run from copies. The worker makes those, so naming their folder gives
 * it nothing new. */
static void deputy_start_view(struct buf *terms, struct assignment *assignment)
{
    AUTO_FREE char *helpers = deputy_find_field(buf_view(terms), VIEW_HELPERS);
    if (!helpers)
        helpers = deputy_find_field(buf_view(&assignment->text), VIEW_COPIES);
    if (!terms->len || !helpers || !assignment->fd_count)
        return;
    AUTO_FREE char *program = path_join(helpers, "holdfast-sandbox");
    char *const arguments[] = {
        "holdfast-sandbox", "view", helpers, (char *)buf_string(terms), (char *)buf_string(&assignment->text), NULL};
    AUTO_STRINGS struct strings variables = {0};
    git_reader_list_variables(&variables);
    const struct spawn spawn = {.path = program,
                                .arguments = arguments,
                                .environment = variables.items,
                                .fds = assignment->fds,
                                .fd_count = assignment->fd_count};
    struct error err;
    pid_t pid;
    if (process_spawn(&pid, &spawn, &err))
        return;
    AUTO_FREE char *outcome = string_format("%c%s", VIEW_UNMOUNTED, err.message);
    (void)!fd_write_all(assignment->fds[VIEW_DESCRIPTOR_OUTCOME], view_of(outcome), "the outcome", NULL);
}

static void deputy_serve(int socket)
{
    AUTO_BUF struct buf terms = {0};
    bool has_terms = false;
    /* The stages tell the worker how they ended, so nobody waits for them. */
    (void)signal(SIGCHLD, SIG_IGN);
    for (;;) {
        CLEANUP(deputy_free_assignment) struct assignment assignment = {0};
        if (!deputy_take_assignment(&assignment, socket))
            return;
        uint32_t errand = assignment.header.errand;
        if (errand == ERRAND_START_VIEW) {
            deputy_start_view(&terms, &assignment);
        } else if (errand == ERRAND_SET_TERMS && !has_terms) {
            buf_append(&terms, buf_view(&assignment.text));
            has_terms = true;
        } else if (errand == ERRAND_SET_TERMS || !holders_answer(socket, errand == ERRAND_LIST_WRITTEN)) {
            return;
        }
    }
}

int deputy_start(void)
{
    int ends[2];
    if (!fd_socket_pair(ends, NULL))
        return -1;
    pid_t child = fork();
    if (child == 0) {
        close(CHILD_CHANNEL_FD);
        close(ends[0]);
        deputy_serve(ends[1]);
        _exit(0);
    }
    close(ends[1]);
    if (child < 0)
        fd_close(&ends[0]);
    return ends[0];
}
