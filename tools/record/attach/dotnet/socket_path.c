#include "tools/record/attach/dotnet/diagnostics_socket.h"

#include "common/procfs.h"
#include "tools/target/running_process.h"

#include <stdio.h>
#include <sys/un.h>

char *diagnostics_socket_path(pid_t pid)
{
    struct process_ids ids;
    process_read_ids(pid, &ids);
    char *directory = process_variable(pid, "TMPDIR");
    struct sockaddr_un address; /* the runtime cuts the name to fit into one */
    snprintf(address.sun_path, sizeof address.sun_path, "%s/dotnet-diagnostic-%d-%llu-socket",
             directory && directory[0] == '/' ? directory : "/tmp", ids.inner_pid,
             (unsigned long long)procfs_start_ticks(PROCESS_PATH(pid, "stat")));
    free(directory);
    return copy_string(address.sun_path);
}
