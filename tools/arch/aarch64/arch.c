#include "tools/arch/aarch64/arch.h"

#include "common/basics.h"

#include <capstone/capstone.h>
#include <elf.h>

#define ALL_REGISTERS ((UINT64_C(1) << A64_REGISTER_COUNT) - 1)
#define STACK_AND_PC (UINT64_C(1) << A64_STACK | UINT64_C(1) << A64_PC)

/* Offsets in the kernel's rt_sigframe, which is a siginfo and then a ucontext. */
enum {
    SIGNAL_STACK_AT = 128 + 16,
    SIGNAL_REGISTERS_AT = 128 + 184,
};

static bool registers_of_sample(const struct perf_sample *sample, struct registers *registers)
{
    struct cursor values = sample->registers;
    registers->known = sample->register_mask & ALL_REGISTERS;
    for (unsigned number = 0; number < A64_REGISTER_COUNT; number++) {
        if (registers->known >> number & 1)
            registers->values[number] = cursor_u64(&values);
    }
    return sample->register_abi == PERF_SAMPLE_REGS_ABI_64 &&
           (registers->known & STACK_AND_PC) == STACK_AND_PC;
}

static bool registers_of_signal_frame(struct cursor frame, struct registers *registers)
{
    cursor_take(&frame, SIGNAL_REGISTERS_AT);
    cursor_copy(&frame, registers->values, A64_REGISTER_COUNT * sizeof *registers->values);
    registers->known = ALL_REGISTERS;
    return !frame.failed;
}

static bool signal_switched_stacks(struct cursor frame, uint64_t frame_address)
{
    struct registers interrupted;
    if (!registers_of_signal_frame(frame, &interrupted))
        return false;
    /* uc_stack: the base, the flags and the size. */
    cursor_take(&frame, SIGNAL_STACK_AT);
    uint64_t base = cursor_u64(&frame);
    cursor_u64(&frame);
    uint64_t size = cursor_u64(&frame);
    return frame_address - base < size && interrupted.values[A64_STACK] - base >= size;
}

/* Mono's handler keeps a MonoContext in its frame, which is that of the fault until it unwinds. */
static bool restore_mono_context(struct cursor stack, struct registers *registers)
{
    const size_t general = A64_PC * sizeof(uint64_t);
    const size_t pc_at = 3 * general; /* behind the vector registers */
    const size_t farthest = 1024;
    const uint64_t *values = registers->values;
    const uint64_t last[] = {values[A64_FRAME], values[A64_PC], values[A64_STACK]};
    for (size_t back = pc_at + A64_WORD; back <= SMALLER(farthest, stack.at); back += A64_WORD) {
        struct cursor context = cursor_from(&stack, stack.at - back);
        if (context.failed || memcmp(context.data + general - sizeof last, last, sizeof last) != 0)
            continue;
        cursor_copy(&context, registers->values, general);
        cursor_seek(&context, pc_at);
        registers->values[A64_PC] = cursor_u64(&context);
        registers->known = ALL_REGISTERS;
        return true;
    }
    return false;
}

/* CoreCLR puts the faulting instruction into the link register. Mono leaves that as it was, so if
 * the method has made no call yet, its own return address comes up twice. */
static bool resume_at_fault(const struct rule *rule, struct cursor stack, bool lacks_call,
                            struct registers *registers)
{
    (void)rule;
    uint64_t *values = registers->values;
    if (lacks_call || !(registers->known >> A64_FRAME & 1))
        return lacks_call;
    struct cursor above = cursor_from(&stack, stack.at);
    struct cursor record = cursor_from(&above, values[A64_FRAME] - values[A64_STACK]);
    uint64_t callers_frame = cursor_u64(&record);
    if (cursor_u64(&record) != values[A64_PC] || record.failed)
        return false;
    if (restore_mono_context(stack, registers))
        return true;
    /* The handler has unwound that method. */
    values[A64_STACK] = values[A64_FRAME] + record.at;
    values[A64_FRAME] = callers_frame;
    return false;
}

static bool decode(struct instruction *instruction, const uint8_t *bytes, size_t size)
{
    struct a64_instruction whole;
    bool is_valid = a64_decode_at(&whole, cursor_over(bytes, size), 0);
    *instruction = (struct instruction){.length = (uint8_t)SMALLER(size, A64_INSTRUCTION_SIZE)};
    if (is_valid) {
        instruction->flow = whole.flow;
        instruction->distance = whole.distance;
    }
    return is_valid;
}

static bool ends_with_call(struct cursor code)
{
    struct a64_instruction last;
    return code.size % A64_INSTRUCTION_SIZE == 0 &&
           a64_decode_at(&last, code, code.size - A64_INSTRUCTION_SIZE) && last.flow == FLOW_CALL;
}

/* HotSpot's stub makes its own address the return address with `adr x30, .`, and jumps. */
static bool starts_with_call(struct cursor code)
{
    struct a64_instruction first;
    return a64_decode_at(&first, code, 0) &&
           (first.flow == FLOW_CALL || cursor_u32(&code) == 0x1000001e);
}

/* mov x8, #139; svc #0 */
static bool returns_from_signal(struct cursor code)
{
    return cursor_u64(&code) == 0xd4000001d2801168;
}

/* adrp x16, page; ldr x17, [x16, #offset]. A landing pad may come first. */
static uint64_t plt_slot(struct cursor entry, uint64_t address)
{
    const uint64_t page = 4096;
    for (; cursor_left(&entry); address += A64_INSTRUCTION_SIZE) {
        uint32_t word = cursor_u32(&entry);
        struct a64_instruction load;
        if ((word & 0x9f00001f) != 0x90000010 || !a64_decode_at(&load, entry, entry.at) ||
            load.effect != A64_LOAD)
            continue;
        int64_t pages = (int64_t)a64_signed_bits(word, 5, 19) * 4 + a64_bits(word, 29, 2);
        return (address & ~(page - 1)) + (uint64_t)pages * page + (uint64_t)load.constant;
    }
    return 0;
}

/* By adr, or by an adrp of its page and a later add of the rest. */
static bool refers_to(struct cursor code, uint64_t code_address, uint64_t target)
{
    const uint64_t page_size = 4096;
    uint32_t with_its_page = 0; /* a set of registers */
    for (uint64_t address = code_address; cursor_left(&code); address += A64_INSTRUCTION_SIZE) {
        uint32_t word = cursor_u32(&code);
        uint32_t result = 1U << a64_bits(word, 0, 5);
        uint64_t distance = (uint64_t)a64_signed_bits(word, 5, 19) * 4 + a64_bits(word, 29, 2);
        if ((word & 0x9f000000) == 0x10000000 && address + distance == target)
            return true;
        if ((word & 0xffc00000) == 0x91000000 && with_its_page >> a64_bits(word, 5, 5) & 1 &&
            a64_bits(word, 10, 12) == target % page_size)
            return true;
        if ((word & 0x9f000000) != 0x90000000)
            continue;
        bool is_its_page = (address / page_size + distance) == target / page_size;
        with_its_page = is_its_page ? with_its_page | result : with_its_page & ~result;
    }
    return false;
}

static uint64_t plt_entry_size(uint64_t stated_size)
{
    return stated_size == 24 ? 24 : 16;
}

static struct rule frameless_rule(unsigned slots)
{
    return (struct rule){
        .type = RULE_STEP,
        .is_inferred = true,
        .cfa_register = A64_STACK,
        .cfa_offset = (int32_t)(A64_WORD * slots),
        .saved[TRACKED_RETURN_ADDRESS] = {0, SAVED_IN_REGISTER, A64_LINK},
    };
}

/* The two saved registers may lie anywhere in the frame. */
static struct rule frame_pointer_rule(void)
{
    return (struct rule){
        .type = RULE_STEP,
        .is_inferred = true,
        .cfa_is_lower_bound = true,
        .cfa_register = A64_FRAME,
        .cfa_offset = 2 * A64_WORD,
        .saved[TRACKED_RETURN_ADDRESS] = {-A64_WORD, SAVED_AT_CFA, 0},
        .saved[TRACKED_FRAME_POINTER] = {-2 * A64_WORD, SAVED_AT_CFA, 0},
        .saved[TRACKED_BASE_POINTER].how = SAVED_LOST,
    };
}

const struct arch *const arch_aarch64 = &(const struct arch){
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .capstone_arch = CS_ARCH_ARM64,
    .capstone_mode = CS_MODE_ARM,
    .pc = A64_PC,
    .stack_pointer = A64_STACK,
    .frame_pointer = A64_FRAME,
    .base_pointer = A64_BASE,
    .link_register = A64_LINK,
    .code_address_mask = (UINT64_C(1) << 36) - 1, /* the smallest address space */
    .sampled_registers = ALL_REGISTERS,
    .stack_and_pc_registers = STACK_AND_PC,
    .scheduler_ring_size = 64 << 20,
    .signal_return_size = 2 * A64_INSTRUCTION_SIZE,
    .loader_entry_size = 96,
    .registers_of_sample = registers_of_sample,
    .registers_of_signal_frame = registers_of_signal_frame,
    .signal_switched_stacks = signal_switched_stacks,
    .resume_at_fault = resume_at_fault,
    .decode = decode,
    .ends_with_call = ends_with_call,
    .starts_with_call = starts_with_call,
    .returns_from_signal = returns_from_signal,
    .refers_to = refers_to,
    .plt_slot = plt_slot,
    .plt_entry_size = plt_entry_size,
    .frame_pointer_rule = frame_pointer_rule,
    .frameless_rule = frameless_rule,
    .frame_table_build = a64_frame_table_build,
    .frame_table_rule = a64_frame_table_rule,
    .frame_table_frame_size = a64_frame_table_frame_size,
    .epilogue_scan_rule = a64_epilogue_scan_rule,
    .stub_at = a64_stub_at,
};
