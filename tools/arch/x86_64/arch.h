/* All that the unwinder knows of x86-64. Another architecture provides this header's functions,
 * and frame_analysis.h's, from a folder of its own. */
#ifndef TOOLS_ARCH_X86_64_ARCH_H
#define TOOLS_ARCH_X86_64_ARCH_H

#include "tools/formats/perf_record.h"
#include "tools/unwind/rule.h"

/* DWARF's numbers. */
enum {
    REGISTER_BASE = 3,
    REGISTER_FRAME = 6,
    REGISTER_STACK = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT = 17,
};

enum {
    ARCH_ELF_MACHINE = 62,
    LONGEST_CALL = 7,
    RED_ZONE = 128,
    SIGNAL_RETURN_SIZE = 9,
};

/* For perf_event_attr.sample_regs_user: the general registers and the instruction pointer. */
#define ARCH_SAMPLED_REGISTERS UINT64_C(0xff01ff)

/* Only the stack pointer and the instruction pointer, in that order. */
#define ARCH_STACK_AND_PC_REGISTERS UINT64_C(0x180)

struct registers {
    uint64_t values[REGISTER_COUNT];
    uint32_t known; /* a bit for each */
};

/* False unless the sample has the registers of a 64-bit process. */
bool arch_registers_of_sample(const struct perf_sample *sample, struct registers *registers);

/* `frame` starts at the stack pointer with which a signal handler returns. */
bool arch_registers_of_signal_frame(struct cursor frame, struct registers *registers);

/* Whether the handler of that signal runs on an alternate stack that the signal switched to. */
bool arch_signal_switched_stacks(struct cursor frame, uint64_t frame_address);

/* A runtime leaves its handler of a fault through a frame made to look as if the faulting
 * instruction had called it. `rule` has just led to `registers`, `above` is the stack from there
 * on, and `lacks_call` is set for managed code in which no call precedes the return address. If the
 * frame was such a one, this makes `registers` those of the fault. */
bool arch_resume_at_fault(const struct rule *rule, struct cursor above, bool lacks_call,
                          struct registers *registers);

/* Whether `code` ends or starts with a call instruction, and whether it starts with rt_sigreturn.
 */
bool arch_ends_with_call(struct cursor code);
bool arch_starts_with_call(struct cursor code);
bool arch_returns_from_signal(struct cursor code);

/* For a function that has pushed `slots` words and nothing else, and for one with a frame chain. */
struct rule arch_frameless_rule(unsigned slots);
struct rule arch_frame_pointer_rule(void);

#endif
