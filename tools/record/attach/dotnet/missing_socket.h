/* Finds out why a .NET process has no diagnostics socket where it should be. */
#ifndef TOOLS_RECORD_ATTACH_DOTNET_MISSING_SOCKET_H
#define TOOLS_RECORD_ATTACH_DOTNET_MISSING_SOCKET_H

#include <sys/types.h>

/* The cause and its remedy if one can be seen, or else what to check. `path` is as the process sees
 * it. The caller frees the result. */
char *explain_missing_socket(pid_t pid, const char *path);

/* "NAME=0" if the process was started with that setting of .NET's, in either spelling; or NULL. The
 * caller frees it. */
char *setting_that_is_off(pid_t pid, const char *name);

#endif
