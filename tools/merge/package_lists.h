/* Tells an app's own assemblies from the packages and the framework that were copied beside them,
 * by the list that its build wrote: APP.deps.json, in its directory or in its single file. */
#ifndef TOOLS_MERGE_PACKAGE_LISTS_H
#define TOOLS_MERGE_PACKAGE_LISTS_H

#include "tools/formats/profile.h"

/* The files that lists name. All zeros is empty. */
struct package_files {
    struct strings names;
    struct word_map origins; /* by name */
};

/* A list that cannot be read adds nothing, and leaves its modules to the rules that go by names. */
void package_files_add(struct package_files *files, struct cursor text);
void package_files_free(struct package_files *files);

/* Sets the `origin` of each module that a list names. It needs the profile's `module_roots`. */
void read_package_lists(struct profile *profile);

#endif
