/* `start` and `stop`: a collection in a process of its own. A user has one at a time. */
#ifndef TOOLS_PERFCOLLECT_BACKGROUND_H
#define TOOLS_PERFCOLLECT_BACKGROUND_H

#include "tools/base/error.h"

struct background;

/* Returns the status to exit with, as soon as `collect` has called `background_has_started` or has
 * failed. What it says meanwhile is printed; the rest waits for `background_stop`. */
int background_start(int (*collect)(void *context, struct background *background), void *context,
                     struct error *error);

void background_has_started(struct background *background);

/* The path that `background_stop` was given, to be freed; NULL if nobody has called it. */
char *background_wanted_archive(const struct background *background);

/* Ends the collection, waits for its archive, and returns the status that it ended with. */
int background_stop(const char *archive, struct error *error);

#endif
