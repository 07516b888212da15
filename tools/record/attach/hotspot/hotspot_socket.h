/* Has a running HotSpot JVM load a JVMTI agent, through the socket that jcmd uses. */
#ifndef TOOLS_RECORD_ATTACH_HOTSPOT_HOTSPOT_SOCKET_H
#define TOOLS_RECORD_ATTACH_HOTSPOT_HOTSPOT_SOCKET_H

#include <sys/types.h>

/* As in `struct attach_method`; `request` becomes the agent's options. */
char *hotspot_load_agent(pid_t pid, const char *library, const char *request);

#endif
