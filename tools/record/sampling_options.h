/* What is sampled, and how. */
#ifndef TOOLS_RECORD_SAMPLING_OPTIONS_H
#define TOOLS_RECORD_SAMPLING_OPTIONS_H

#include <stdint.h>

/* The most that fits into a record. */
enum {
    LARGEST_STACK_COPY = 65528
};

struct sampling_options {
    unsigned frequency;
    uint32_t stack_size;
};

#endif
