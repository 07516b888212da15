/* The ways to make a running process load a library. A new one is a folder here, a value of `enum
 * attach_way` and a row in methods.c. */
#ifndef TOOLS_RECORD_ATTACH_METHODS_H
#define TOOLS_RECORD_ATTACH_METHODS_H

#include "common/runtimes.h"

#include <sys/types.h>

struct attach_method {
    /* Has the process load `library`, a path as it sees it, and hands that `request`. Returns what
     * went wrong, to be freed; or NULL if the runtime took it, whatever the library made of it. */
    char *(*load)(pid_t pid, const char *library, const char *request);

    /* Optional, for `doctor`: the socket that it has from its start, as it sees it, to be freed,
     * or NULL if it has one without a file; what that is called; and why it is missing, to be
     * freed. */
    char *(*socket_path)(pid_t pid);
    const char *socket_name;
    char *(*explain_missing_socket)(pid_t pid, const char *path);
};

/* NULL if `runtime` is, or has no way in. */
const struct attach_method *attach_method_of(const struct runtime *runtime);

#endif
