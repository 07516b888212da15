/* Opens what the user names as a recording: a file, which may be gzipped, a pipe, or the directory
 * that `perf record --threads` or `--kcore` writes. */
#ifndef TOOLS_FORMATS_PERF_INPUT_H
#define TOOLS_FORMATS_PERF_INPUT_H

#include "tools/base/error.h"
#include "tools/base/mapped_file.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"

/* In a directory, this file has the header, and data.0, data.1 and so on have the records. */
#define PERF_DIRECTORY_HEAD "data"

struct perf_parts {
    struct mapped_file *items;
    size_t count;
};

struct perf_input {
    struct mapped_file file;
    struct perf_parts parts;
};

bool path_is_perf_directory(const char *path);

bool perf_input_open(struct perf_input *input, const char *path, const struct warnings *warnings,
                     struct error *error);
void perf_input_close(struct perf_input *input);

#endif
