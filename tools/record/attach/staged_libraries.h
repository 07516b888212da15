/* Gets our libraries to where a running process can load them. */
#ifndef TOOLS_RECORD_ATTACH_STAGED_LIBRARIES_H
#define TOOLS_RECORD_ATTACH_STAGED_LIBRARIES_H

#include "tools/base/message.h"

#include <sys/types.h>

/* The path under which the process can load that library, to be freed; NULL after a warning.
 *
 * If it cannot read ours, all of them are copied into a directory of its own, such as
 * /tmp/.jitagent-UID-HASH. They stay there, since a plugin is never unloaded and loads more later.
 */
char *stage_library(pid_t pid, const char *name, const struct warnings *warnings,
                    struct error *error);

/* The path of a copy that every user can load, to be freed; NULL if ours will do, or must. */
char *stage_for_everybody(const char *name, struct error *error);

/* Whether the library at `path`, which the process sees so, is such a copy. */
bool library_is_staged(const char *path);

#endif
