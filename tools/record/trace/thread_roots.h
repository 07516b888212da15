/* The C library keeps no frame pointers, so the kernel's chain ends in its function that calls
 * `main` or a thread's own. The one or two frames beyond are the same in every stack of a process
 * that passes there, and are taken from one that was whole. */
#ifndef TOOLS_RECORD_TRACE_THREAD_ROOTS_H
#define TOOLS_RECORD_TRACE_THREAD_ROOTS_H

#include "tools/unwind/unwinder.h"

/* `callers` starts empty. It learns from a whole walk, and completes one that the chain has cut. */
void thread_roots_apply(struct word_map *callers, const struct process *process, struct walk *walk);

#endif
