/* Of a blocked thread, /proc tells no link register. That ends the walk at once where the system
 * call is made by a leaf, as by `syscall` and in every wait from glibc 2.41 on. */
#ifndef TOOLS_RECORD_TRACE_LINK_REGISTER_H
#define TOOLS_RECORD_TRACE_LINK_REGISTER_H

#include "tools/unwind/unwinder.h"

/* The leaf's return address, or 0. The stack holds its caller's, which follows a call of that
 * caller. It counts only if the caller calls the leaf and keeps its return address in that very
 * word. */
uint64_t link_register_of(struct rules *rules, const struct process *process,
                          const struct registers *registers, struct cursor stack);

/* The JIT code or the ELF function round `address`, and where it starts; or a failed cursor. */
struct cursor function_at(const struct process *process, uint64_t address, uint64_t *start);

#endif
