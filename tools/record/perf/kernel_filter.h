/* Lets a clock on each CPU sample one target alone. A clock that is bound to a thread is set anew
 * at each context switch, which a busy service feels; one that is bound to a CPU just runs. An eBPF
 * program drops the samples of other processes before their stacks are copied. */
#ifndef TOOLS_RECORD_PERF_KERNEL_FILTER_H
#define TOOLS_RECORD_PERF_KERNEL_FILTER_H

#include "tools/bpf/family.h"
#include "tools/record/perf/short_copies.h"

struct kernel_filter {
    bool is_open;
    struct family family;
    struct short_copies copies;
    int program; /* for PERF_EVENT_IOC_SET_BPF */
};

/* False, silently, without the privileges or the kernel for it. Close it either way. */
bool kernel_filter_open(struct kernel_filter *filter, struct target target, uint32_t stack_size);
void kernel_filter_close(struct kernel_filter *filter);

#endif
