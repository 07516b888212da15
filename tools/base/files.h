/* Files and directories. */
#ifndef TOOLS_BASE_FILES_H
#define TOOLS_BASE_FILES_H

#include "tools/base/error.h"

#include <stdio.h>

/* Paths are the caller's to free. */
char *path_join(const char *directory, const char *name);
char *path_directory(const char *path);
char *path_absolute(const char *path);

bool path_exists(const char *path);
bool path_is_directory(const char *path);
bool is_same_file(const char *left, const char *right);

/* Output that takes the place of its file only once it is whole. A NULL path or "-" is stdout;
 * devices and pipes are written directly, and a link to a file stays a link. */
struct output_file {
    FILE *stream;
    char *path;
    char *temporary;
    bool is_unnamed; /* it gets even its temporary name only at the end */
};

bool output_open(struct output_file *output, const char *path, struct error *error);
bool output_finish(struct output_file *output, struct error *error);
void output_abandon(struct output_file *output);

bool write_whole_file(const char *path, const void *data, size_t size, struct error *error);

/* Follows no link. */
bool remove_tree(const char *path, struct error *error);

#endif
