#include "tools/target/process_socket.h"

#include "common/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int connect_to(pid_t pid, struct sockaddr_un address, int timeout_seconds)
{
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval timeout = {.tv_sec = timeout_seconds};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    struct ucred peer = {0};
    bool is_connected =
        connect(connection, (struct sockaddr *)&address, sizeof address) == 0 &&
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0;
    int cause = is_connected ? EPERM : errno;
    if (is_connected && peer.pid == pid)
        return connection;
    close(connection);
    errno = cause;
    return -1;
}

int connect_to_process(pid_t pid, struct rooted_path path, int timeout_seconds)
{
    int located = path_open(path, O_PATH);
    if (located < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    procfs_descriptor_path(address.sun_path, located);
    int connection = connect_to(pid, address, timeout_seconds);
    int cause = errno;
    close(located);
    errno = cause;
    return connection;
}

static bool holds_socket(pid_t pid, ino_t inode)
{
    DIR *descriptors = opendir(PROCESS_PATH(pid, "fd"));
    if (!descriptors)
        return false;
    bool holds = false;
    struct stat status;
    for (const struct dirent *entry; !holds && (entry = readdir(descriptors));)
        holds = fstatat(dirfd(descriptors), entry->d_name, &status, 0) == 0 &&
                S_ISSOCK(status.st_mode) && status.st_ino == inode;
    closedir(descriptors);
    return holds;
}

/* A line ends with the inode and the name, in which each zero is shown as '@'. */
bool process_has_nameless_socket(pid_t pid)
{
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets)
        return false;
    bool has = false;
    for (char line[512]; !has && fgets(line, sizeof line, sockets);) {
        char *name = strstr(line, " @");
        if (!name || strspn(name + 1, "@") != sizeof((struct sockaddr_un *)0)->sun_path)
            continue;
        *name = '\0';
        const char *inode = strrchr(line, ' ');
        has = inode && holds_socket(pid, strtoull(inode, NULL, 10));
    }
    fclose(sockets);
    return has;
}

int connect_to_nameless_socket(pid_t pid, int timeout_seconds)
{
    return connect_to(pid, (struct sockaddr_un){.sun_family = AF_UNIX}, timeout_seconds);
}
