/* Sorted lists of names, as read from the kernel's directories. All zeros is an empty one. */
#ifndef TOOLS_PERF_EVENTS_NAME_LIST_H
#define TOOLS_PERF_EVENTS_NAME_LIST_H

#include "tools/base/memory.h"

struct name_list {
    VECTOR(char *) all;
};

/* Adds the entries of a directory, whose path is as for openat, and sorts. */
void name_list_add_directory(struct name_list *names, int base, const char *path);

void name_list_sort(struct name_list *names);
void name_list_free(struct name_list *names);

#endif
