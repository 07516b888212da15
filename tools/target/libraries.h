/* Our own libraries, which lie in ../lib as seen from the running program. */
#ifndef TOOLS_TARGET_LIBRARIES_H
#define TOOLS_TARGET_LIBRARIES_H

#include "tools/base/error.h"
#include "tools/base/memory.h"

/* The path of one, to be freed; NULL after an error. */
char *find_library(const char *name, struct error *error);

/* What a command gets in its environment over ours. All zeros is none. */
struct variables {
    VECTOR(char *) entries; /* NAME=VALUE, and then NULL unless there are none */
};

void variables_set(struct variables *variables, const char *name, const char *value);

/* Has the command load that library before its own. False after an error. */
bool variables_preload(struct variables *variables, const char *name, struct error *error);
void variables_preload_file(struct variables *variables, const char *library);
void variables_free(struct variables *variables);

#endif
