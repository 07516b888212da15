/* All that the tools know of an architecture. They hold every one, and choose by the trace.
 *
 * To port, make a folder here, named as `uname -m` prints it. The build finds it.
 *   1. Define `const struct arch *const arch_FOLDER`; begin other exported names with a prefix.
 *   2. Fill in the numbers, the `registers_of` functions and the two fixed rules. Native code with
 *      unwind information now has whole stacks.
 *   3. Add `decode` and the tests for calls, which `annotate` and the checks of a stack need.
 *   4. Add the frame tables and the epilogue scan, for JIT code that states no rules, and
 *      `stub_at`.
 *   5. Follow the list in agent/arch/arch.h, and see the arch/ folders in common/.
 * No member is optional. */
#ifndef TOOLS_ARCH_ARCH_H
#define TOOLS_ARCH_ARCH_H

#include "tools/arch/rule.h"
#include "tools/arch/stub.h"
#include "tools/formats/perf_record.h"

enum {
    MOST_REGISTERS = 33,
    NO_REGISTER = 255,
    CODE_ALIGNMENT = 4, /* that satisfies every architecture */
};

/* By DWARF's numbers. */
struct registers {
    uint64_t values[MOST_REGISTERS];
    uint64_t known; /* a bit for each */
};

enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_BRANCH, /* to `distance` from its end, or on */
    FLOW_JUMP,   /* to `distance` from its end */
    FLOW_INDIRECT_JUMP,
    FLOW_RETURN,
    FLOW_TRAP,
};

struct instruction {
    uint8_t length;
    uint8_t flow;
    int32_t distance; /* also of a direct call */
};

struct frame_table;

struct frame_entry {
    /* The code is jumped to from another version of its method, whose frame it takes over. */
    bool is_osr;
    /* That version's `frame_table_frame_size`, or 0. Only code without an epilogue needs it. */
    int32_t inherited_size;
    bool is_linked_at_calls; /* see JITAGENT_CODE_FRAME_POINTER */
    bool has_one_frame;      /* see JITAGENT_CODE_ONE_FRAME */
};

struct arch {
    const char *name; /* of its folder, and in perf.data */
    uint16_t elf_machine;
    int capstone_arch;
    int capstone_mode;

    unsigned pc; /* it follows the general registers */
    unsigned stack_pointer;
    unsigned frame_pointer;
    unsigned base_pointer;      /* the other one that compilers find realigned frames by */
    unsigned link_register;     /* NO_REGISTER where a call pushes the return address */
    uint64_t code_address_mask; /* the bits of a return address that never hold a signature */

    uint64_t sampled_registers;      /* for sample_regs_user: the general ones and the pc */
    uint64_t stack_and_pc_registers; /* only those two, in that order */
    size_t scheduler_ring_size;      /* for each CPU */
    unsigned signal_return_size;     /* of the code that calls rt_sigreturn */
    unsigned loader_entry_size;      /* at most, of the code at the dynamic loader's entry point */

    /* False unless the sample has the registers of a 64-bit process. */
    bool (*registers_of_sample)(const struct perf_sample *sample, struct registers *registers);

    /* `frame` starts at the stack pointer with which a signal handler returns. */
    bool (*registers_of_signal_frame)(struct cursor frame, struct registers *registers);

    /* Whether the handler of that signal runs on an alternate stack that the signal switched to. */
    bool (*signal_switched_stacks)(struct cursor frame, uint64_t frame_address);

    /* A runtime leaves its handler of a fault through a frame made to look as if the faulting
     * instruction had called it. `rule` has just led to `registers`, `stack` is the copy with
     * its cursor at their stack pointer, and `lacks_call` is set for managed code in which no call
     * precedes the return address. If the frame was such a one, this makes `registers` those of the
     * fault. */
    bool (*resume_at_fault)(const struct rule *rule, struct cursor stack, bool lacks_call,
                            struct registers *registers);

    /* False if the bytes are no instruction or end inside it; it is then to be stepped over by its
     * `length`. */
    bool (*decode)(struct instruction *instruction, const uint8_t *bytes, size_t size);
    bool (*ends_with_call)(struct cursor code); /* which starts at a multiple of CODE_ALIGNMENT */
    bool (*starts_with_call)(struct cursor code);
    bool (*returns_from_signal)(struct cursor code);

    /* Whether the function at `code_address` forms the address `target`, as that of a string. */
    bool (*refers_to)(struct cursor code, uint64_t code_address, uint64_t target);

    /* The slot that the PLT entry at `address` jumps through, or 0; and the size of an entry, given
     * its section's sh_entsize. */
    uint64_t (*plt_slot)(struct cursor entry, uint64_t address);
    uint64_t (*plt_entry_size)(uint64_t stated_size);

    /* For a function that has pushed `slots` words and nothing else, and for one with a frame
     * chain. */
    struct rule (*frameless_rule)(unsigned slots);
    struct rule (*frame_pointer_rule)(void);

    /* A function's rules for every instruction, from its code alone, as one block to be freed. */
    struct frame_table *(*frame_table_build)(struct cursor code, struct frame_entry entry);

    /* RULE_NONE where the code does something that cannot be followed. */
    struct rule (*frame_table_rule)(const struct frame_table *table, uint64_t offset);

    /* From the stack pointer in the body up to the CFA; 0 if that could not be worked out. */
    int32_t (*frame_table_frame_size)(const struct frame_table *table);

    /* For code whose start is not known, from what it does between `start` and a return. RULE_NONE
     * if no path reaches one with a stack pointer that can be told. */
    struct rule (*epilogue_scan_rule)(struct cursor code, size_t start);

    /* The stub that has the instruction at `offset` of `code`, which lies at `code_address`. */
    struct stub (*stub_at)(struct cursor code, uint64_t code_address, size_t offset);
};

/* These two are NULL for one that we do not hold. */
const struct arch *arch_named(const char *name);
const struct arch *arch_of_elf_machine(unsigned machine);

/* That of this program, and so of what it records. */
const struct arch *arch_of_host(void);

/* That of a profile or a code log of version 1, which names none. */
const struct arch *arch_by_default(void);

#endif
