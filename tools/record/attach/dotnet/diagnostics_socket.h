/* The client side of .NET's diagnostics IPC protocol, as far as loading a profiler takes it. */
#ifndef TOOLS_RECORD_ATTACH_DOTNET_DIAGNOSTICS_SOCKET_H
#define TOOLS_RECORD_ATTACH_DOTNET_DIAGNOSTICS_SOCKET_H

#include <sys/types.h>

/* Has the process load `library` and hands it `request`. Returns what went wrong, to be freed; or
 * NULL if the runtime took the request, whatever the library made of it. */
char *diagnostics_load_profiler(pid_t pid, const char *library, const char *request);

#endif
