/* The client side of .NET's diagnostics IPC protocol, as far as loading a profiler takes it. */
#ifndef TOOLS_RECORD_ATTACH_DOTNET_DIAGNOSTICS_SOCKET_H
#define TOOLS_RECORD_ATTACH_DOTNET_DIAGNOSTICS_SOCKET_H

#include <sys/types.h>

/* As in `struct attach_method`. */
char *diagnostics_socket_path(pid_t pid);
char *diagnostics_load_profiler(pid_t pid, const char *library, const char *request);

#endif
