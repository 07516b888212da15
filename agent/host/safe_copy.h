/* Reads the host's memory through the kernel, so that a bad address is an error and not a fault. */
#ifndef AGENT_HOST_SAFE_COPY_H
#define AGENT_HOST_SAFE_COPY_H

#include <stdbool.h>
#include <stddef.h>

bool safe_copy(void *to, const void *from, size_t size);

#endif
