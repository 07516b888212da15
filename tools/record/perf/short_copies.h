/* Copies less of a stack where less is needed, and cuts none. An event's copy has one size, which
 * each of its samples takes in the ring. So the clock's eBPF program hands a sample to the smallest
 * of several events that reaches the top of the stack, and keeps it only if none does.
 *
 * Two addresses that the kernel knows bound a stack, because no frame lies above them: where the
 * first thread's began, and the word that it clears when a thread ends, which glibc keeps in the
 * thread's control block, right above its stack. */
#ifndef TOOLS_RECORD_PERF_SHORT_COPIES_H
#define TOOLS_RECORD_PERF_SHORT_COPIES_H

#include "tools/bpf/code.h"

struct short_copy {
    uint32_t size;
    int outputs; /* the map that has its event for each CPU */
};

struct short_copies {
    VECTOR(struct short_copy) all;
};

/* For a clock that copies `longest` bytes. The code goes on if it hands a sample to none. False if
 * the kernel cannot do it or there is nothing to gain. Close them either way. */
bool short_copies_compile(struct short_copies *copies, uint32_t longest, struct code *code);
void short_copies_close(struct short_copies *copies);

#endif
