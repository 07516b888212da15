#include "agent/sinks/lttng_daemon.h"

#include "common/basics.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SYSTEM_DIRECTORY "/var/run/lttng"
#define SOCKET_PREFIX "lttng-ust-sock-" /* followed by the protocol's version */

/* A daemon that is alive hangs up on a program that leaves without registering. */
static bool hangs_up(int connection, uint64_t deadline)
{
    struct pollfd watched = {.fd = connection, .events = POLLIN};
    shutdown(connection, SHUT_WR);
    for (uint64_t now; (now = clock_now(CLOCK_MONOTONIC)) < deadline;) {
        if (poll(&watched, 1, (int)((deadline - now) / NANOSECONDS_PER_MILLISECOND) + 1) > 0)
            return true;
    }
    return false;
}

static bool socket_answers(const char *directory, const char *name, uint64_t deadline)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", directory, name);
    int connection = length < (int)sizeof address.sun_path
                         ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)
                         : -1;
    if (connection < 0)
        return true;
    /* A socket that nobody listens on keeps nobody waiting; a full queue does. */
    bool answers = connect(connection, (struct sockaddr *)&address, sizeof address) == 0
                       ? hangs_up(connection, deadline)
                       : errno != EAGAIN;
    close(connection);
    return answers;
}

static bool directory_answers(const char *path, uint64_t deadline)
{
    DIR *directory = opendir(path);
    bool answers = true;
    for (const struct dirent *entry; directory && answers && (entry = readdir(directory));) {
        if (starts_with(entry->d_name, SOCKET_PREFIX))
            answers = socket_answers(path, entry->d_name, deadline);
    }
    if (directory)
        closedir(directory);
    return answers;
}

bool lttng_daemons_answer(int milliseconds)
{
    uint64_t deadline =
        clock_now(CLOCK_MONOTONIC) + (uint64_t)milliseconds * NANOSECONDS_PER_MILLISECOND;
    const char *home = secure_getenv("LTTNG_HOME");
    if (!home)
        home = secure_getenv("HOME");
    char own[sizeof(struct sockaddr_un)];
    snprintf(own, sizeof own, "%s/.lttng", home ? home : "");
    return directory_answers(SYSTEM_DIRECTORY, deadline) &&
           (!home || directory_answers(own, deadline));
}
