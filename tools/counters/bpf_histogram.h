/* Counts a histogram with one eBPF program, which finds the bucket by a binary search. */
#ifndef TOOLS_COUNTERS_BPF_HISTOGRAM_H
#define TOOLS_COUNTERS_BPF_HISTOGRAM_H

#include "tools/base/error.h"
#include "tools/bpf/family.h"
#include "tools/counters/histogram.h"

struct bpf_histogram {
    int counts; /* a map with an element for each bucket and CPU */
    struct attached_code attached;
    struct family family;
};

/* Returns NULL, or why eBPF cannot do it, to be freed. */
char *bpf_histogram_open(struct bpf_histogram *counting, const struct histogram *histogram,
                         struct target target);

/* False after an error. */
bool bpf_histogram_read(const struct bpf_histogram *counting, uint64_t *counts, size_t count,
                        struct error *error);

/* How often the kernel did not run the program, because another was running on that CPU. */
uint64_t bpf_histogram_missed(const struct bpf_histogram *counting);

void bpf_histogram_close(struct bpf_histogram *counting);

#endif
