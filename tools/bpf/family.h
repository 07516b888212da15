/* Tells an eBPF program whether the current task belongs to the target. Such a program runs for
 * every task, while counters are inherited by children, start at an exec and stop at an exit. To
 * give the same counts, three small programs note those moments in a table with a byte for each
 * of the kernel's pids. A fork overwrites its byte, so a reused pid is never mistaken. */
#ifndef TOOLS_BPF_FAMILY_H
#define TOOLS_BPF_FAMILY_H

#include "tools/bpf/code.h"
#include "tools/target/target.h"

struct family {
    struct target target;
    int table;
    /* If we are in a PID namespace, and so do not know the kernel's own pid of the target: */
    uint64_t namespace_device;
    uint64_t namespace_inode;
    pid_t pid_in_namespace;
    VECTOR(struct attached_code) programs;
};

/* Programs of one tracepoint run in the order of attaching, so attach the one that asks, at
 * the tracepoint `counted`, between these two. Both return false with errno set. */
bool family_watch_arrivals(struct family *family, struct target target, const char *counted);
bool family_watch_exits(struct family *family);

/* The code goes on for a member, and jumps for a stranger. It changes registers 7 and 8. */
void family_compile_test(const struct family *family, struct code *code, code_label stranger);

/* Also after a failure. */
void family_close(struct family *family);

#endif
