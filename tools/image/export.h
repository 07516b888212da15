/* The image stage: from code logs or jitdumps to jit.s, ldscript and jit.elf. */
#ifndef TOOLS_IMAGE_EXPORT_H
#define TOOLS_IMAGE_EXPORT_H

#include "tools/base/error.h"

#include <stdint.h>

struct image_options {
    const char *input;  /* a directory of logs, a trace, or one log */
    const char *output; /* a directory, or NULL for `input`'s */
    uint32_t pid;       /* or 0 for every process */
    bool has_moment;
    uint64_t
        moment; /* nanoseconds: after the log began, or, if there is no such moment, monotonic */
};

bool export_images(const struct image_options *options, struct error *error);

#endif
