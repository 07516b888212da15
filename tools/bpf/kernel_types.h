/* Where the members of the running kernel's structures are, by its own description of them. */
#ifndef TOOLS_BPF_KERNEL_TYPES_H
#define TOOLS_BPF_KERNEL_TYPES_H

#include <stdbool.h>
#include <stddef.h>

struct kernel_member {
    const char *structure;
    const char *name;
    int offset; /* in bytes */
};

/* Sets their offsets. False if the kernel has no BTF, or lacks one of them. */
bool kernel_members_find(struct kernel_member *members, size_t count);

#endif
