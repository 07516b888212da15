#include "tools/target/process_socket.h"

#include "common/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int connect_to_process(pid_t pid, struct rooted_path path, int timeout_seconds)
{
    int located = path_open(path, O_PATH);
    if (located < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    procfs_descriptor_path(address.sun_path, located);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval timeout = {.tv_sec = timeout_seconds};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    struct ucred peer = {0};
    bool is_connected =
        connect(connection, (struct sockaddr *)&address, sizeof address) == 0 &&
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0;
    int cause = is_connected ? EPERM : errno;
    close(located);
    if (is_connected && peer.pid == pid)
        return connection;
    close(connection);
    errno = cause;
    return -1;
}
