#include "tools/arch/x86_64/arch.h"

#include "common/basics.h"
#include "tools/arch/x86_64/instruction.h"

#include <capstone/capstone.h>
#include <elf.h>

enum {
    NOT_KEPT = -1,
    LONGEST_CALL = 7,
    RED_ZONE = 128,
    SIGNAL_RETURN_SIZE = 9,
};

static bool registers_of_sample(const struct perf_sample *sample, struct registers *registers)
{
    /* In the order of perf_event_x86_regs. */
    static const int8_t numbers[] = {
        0,        3,        2,        1,        4, 5, 6,  7,  16, NOT_KEPT, NOT_KEPT, NOT_KEPT,
        NOT_KEPT, NOT_KEPT, NOT_KEPT, NOT_KEPT, 8, 9, 10, 11, 12, 13,       14,       15};
    struct cursor values = sample->registers;
    registers->known = 0;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!(sample->register_mask >> i & 1))
            continue;
        uint64_t value = cursor_u64(&values);
        if (numbers[i] != NOT_KEPT) {
            registers->values[numbers[i]] = value;
            registers->known |= 1U << numbers[i];
        }
    }
    const uint32_t needed = 1U << REGISTER_PC | 1U << REGISTER_STACK;
    return sample->register_abi == PERF_SAMPLE_REGS_ABI_64 && (registers->known & needed) == needed;
}

static bool registers_of_signal_frame(struct cursor frame, struct registers *registers)
{
    /* In the order of struct sigcontext, which starts 40 bytes into the ucontext. */
    static const uint8_t numbers[REGISTER_COUNT] = {8, 9, 10, 11, 12, 13, 14, 15, 5,
                                                    4, 6, 3,  1,  0,  2,  7,  16};
    cursor_take(&frame, 40);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        registers->values[numbers[i]] = cursor_u64(&frame);
    registers->known = (1U << REGISTER_COUNT) - 1;
    return !frame.failed;
}

static bool signal_switched_stacks(struct cursor frame, uint64_t frame_address)
{
    struct registers interrupted;
    if (!registers_of_signal_frame(frame, &interrupted))
        return false;
    /* uc_stack: the base, the flags and the size. */
    cursor_take(&frame, 16);
    uint64_t base = cursor_u64(&frame);
    cursor_u64(&frame);
    uint64_t size = cursor_u64(&frame);
    return frame_address - base < size && interrupted.values[REGISTER_STACK] - base >= size;
}

/* After SIGSEGV, Mono keeps a MonoContext four words above the return address. */
static bool restore_mono_context(struct cursor above, struct registers *registers)
{
    static const uint8_t numbers[REGISTER_COUNT] = {0, 2,  1,  3,  7,  6,  4,  5, 8,
                                                    9, 10, 11, 12, 13, 14, 15, 16};
    const uint64_t farthest = 1024;
    struct cursor context =
        cursor_slice(&above, 4 * sizeof(uint64_t), REGISTER_COUNT * sizeof(uint64_t));
    struct cursor pc = cursor_from(&context, REGISTER_PC * sizeof(uint64_t));
    if (cursor_u64(&pc) != registers->values[REGISTER_PC] || pc.failed)
        return false;
    struct registers saved = {.known = (1U << REGISTER_COUNT) - 1};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        saved.values[numbers[i]] = cursor_u64(&context);
    uint64_t distance = saved.values[REGISTER_STACK] - registers->values[REGISTER_STACK];
    if (distance < RED_ZONE + context.size || distance > farthest)
        return false;
    *registers = saved;
    return true;
}

static bool resume_at_fault(const struct rule *rule, struct cursor stack, bool lacks_call,
                            struct registers *registers)
{
    /* CoreCLR states in its unwind information that the address lies below the red zone. */
    struct saved address = rule->saved[TRACKED_RETURN_ADDRESS];
    if ((address.how == SAVED_AT_CFA && address.offset < -RED_ZONE) ||
        restore_mono_context(cursor_from(&stack, stack.at), registers))
        return true;
    /* After SIGFPE, Mono only steps over the red zone. */
    registers->values[REGISTER_STACK] += lacks_call ? RED_ZONE : 0;
    return lacks_call;
}

static bool ends_with_call(struct cursor code)
{
    for (size_t length = 2; length <= SMALLER(code.size, LONGEST_CALL); length++) {
        const uint8_t *start = code.data + code.size - length;
        struct x86_instruction instruction;
        if ((*start == 0xe8 || *start == 0xff) && x86_decode(&instruction, start, length) &&
            instruction.length == length && instruction.flow == FLOW_CALL)
            return true;
    }
    return false;
}

static bool starts_with_call(struct cursor code)
{
    struct x86_instruction first;
    return cursor_left(&code) && x86_decode(&first, code.data, code.size) &&
           first.flow == FLOW_CALL;
}

static bool returns_from_signal(struct cursor code)
{
    /* mov $15, %rax; syscall */
    static const uint8_t sigreturn[SIGNAL_RETURN_SIZE] = {0x48, 0xc7, 0xc0, 0x0f, 0,
                                                          0,    0,    0x0f, 0x05};
    const uint8_t *bytes = cursor_take(&code, sizeof sigreturn);
    return bytes && memcmp(bytes, sigreturn, sizeof sigreturn) == 0;
}

struct rule x86_frameless_rule(unsigned slots)
{
    return (struct rule){
        .type = RULE_STEP,
        .is_inferred = true,
        .cfa_register = REGISTER_STACK,
        .cfa_offset = (int32_t)(8 * (slots + 1)),
        .saved[TRACKED_RETURN_ADDRESS] = {-8, SAVED_AT_CFA, 0},
    };
}

static struct rule frame_pointer_rule(void)
{
    struct rule rule = x86_frameless_rule(1);
    rule.cfa_register = REGISTER_FRAME;
    rule.saved[TRACKED_FRAME_POINTER] = (struct saved){-16, SAVED_AT_CFA, 0};
    rule.saved[TRACKED_BASE_POINTER].how = SAVED_LOST;
    return rule;
}

static bool decode(struct instruction *instruction, const uint8_t *bytes, size_t size)
{
    struct x86_instruction whole;
    bool is_valid = x86_decode(&whole, bytes, size);
    *instruction = is_valid ? (struct instruction){whole.length, whole.flow, whole.distance}
                            : (struct instruction){.length = 1};
    return is_valid;
}

/* jmp *slot(%rip) */
static uint64_t plt_slot(struct cursor entry, uint64_t address)
{
    const uint8_t *jump = memmem(entry.data, entry.size - 4, "\xff\x25", 2);
    if (!jump)
        return 0;
    int32_t distance;
    memcpy(&distance, jump + 2, sizeof distance);
    return address + (uint64_t)(jump + 6 - entry.data + distance);
}

/* lea target(%rip), REGISTER */
static bool refers_to(struct cursor code, uint64_t code_address, uint64_t target)
{
    const size_t length = 7;
    for (size_t at = 0; at + length <= code.size; at++) {
        const uint8_t *bytes = code.data + at;
        if (bytes[1] != 0x8d || (bytes[0] & 0xfb) != 0x48 || (bytes[2] & 0xc7) != 0x05)
            continue;
        int32_t distance;
        memcpy(&distance, bytes + 3, sizeof distance);
        if (code_address + at + length + (uint64_t)distance == target)
            return true;
    }
    return false;
}

static uint64_t plt_entry_size(uint64_t stated_size)
{
    return stated_size == 8 ? 8 : 16;
}

const struct arch *const arch_x86_64 = &(const struct arch){
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .capstone_arch = CS_ARCH_X86,
    .capstone_mode = CS_MODE_64,
    .pc = REGISTER_PC,
    .stack_pointer = REGISTER_STACK,
    .frame_pointer = REGISTER_FRAME,
    .base_pointer = REGISTER_BASE,
    .link_register = NO_REGISTER,
    .code_address_mask = UINT64_MAX,
    .sampled_registers = 0xff01ff,
    .stack_and_pc_registers = 0x180,
    .scheduler_ring_size = 64 << 20,
    .signal_return_size = SIGNAL_RETURN_SIZE,
    .loader_entry_size = 80,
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
    .frameless_rule = x86_frameless_rule,
    .frame_table_build = x86_frame_table_build,
    .frame_table_rule = x86_frame_table_rule,
    .frame_table_frame_size = x86_frame_table_frame_size,
    .epilogue_scan_rule = x86_epilogue_scan_rule,
    .stub_at = x86_stub_at,
};
