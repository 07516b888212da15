/* Loads any number of recordings as one profile. */
#ifndef TOOLS_CLI_HISTORY_H
#define TOOLS_CLI_HISTORY_H

#include "tools/report/shape/shape.h"

/* It reads only the recordings that the shape's range of time touches, and makes that range fit the
 * profile. Without a range, what `record --every` wrote stands for its newest window. The caller
 * frees the profile, also after a failure. */
bool load_history(struct profile *profile, char *const *paths, size_t count, struct shape *shape);

#endif
