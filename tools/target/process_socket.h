/* Connects to a socket that a running process listens on. */
#ifndef TOOLS_TARGET_PROCESS_SOCKET_H
#define TOOLS_TARGET_PROCESS_SOCKET_H

#include "tools/base/roots.h"

/* Anybody can make a socket of that name, so the peer has to prove to be the process. Returns the
 * connection, which gives up after so many seconds; or -1 with errno set. */
int connect_to_process(pid_t pid, struct rooted_path path, int timeout_seconds);

/* For the abstract name that is all zeros, in our network namespace. */
bool process_has_nameless_socket(pid_t pid);
int connect_to_nameless_socket(pid_t pid, int timeout_seconds);

#endif
