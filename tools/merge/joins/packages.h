/* Whose each package is, for a runtime that logs where its packages came from; see MAIN_PACKAGE.
 *
 * The program's own are those from directories, and those beside the main class that are not known
 * as a library's. Any other from an archive is a library, unless its name begins like theirs. */
#ifndef TOOLS_MERGE_JOINS_PACKAGES_H
#define TOOLS_MERGE_JOINS_PACKAGES_H

#include "tools/merge/joins/join.h"

extern const struct join packages_join;

#endif
