/* What a running process is to a profile store: its service, and where that runs. All of it comes
 * from local files, and what cannot be read is left out. */
#ifndef TOOLS_TARGET_PROCESS_ATTRIBUTES_H
#define TOOLS_TARGET_PROCESS_ATTRIBUTES_H

#include "tools/base/roots.h"
#include "tools/formats/attributes.h"

/* The name of the assembly, archive or script that a runtime's launcher is given, or else of the
 * program. To be freed; NULL if `command` is empty. */
char *service_of_command(char *const command[]);

/* Adds its container, pod and namespace. `root` is NULL for our own. */
void process_add_surroundings(struct attributes *attributes, pid_t pid, const struct root *root);

/* Adds what its OTEL_RESOURCE_ATTRIBUTES and OTEL_SERVICE_NAME say. */
void process_add_stated(struct attributes *attributes, pid_t pid);

#endif
