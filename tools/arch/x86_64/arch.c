#include "tools/arch/x86_64/arch.h"

#include "common/basics.h"
#include "tools/arch/x86_64/instruction.h"

enum {
    NOT_KEPT = -1
};

bool arch_registers_of_sample(const struct perf_sample *sample, struct registers *registers)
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

bool arch_registers_of_signal_frame(struct cursor frame, struct registers *registers)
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

bool arch_signal_switched_stacks(struct cursor frame, uint64_t frame_address)
{
    struct registers interrupted;
    if (!arch_registers_of_signal_frame(frame, &interrupted))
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
    struct cursor context = cursor_slice(&above, 4 * sizeof(uint64_t), sizeof registers->values);
    struct cursor pc = cursor_from(&context, REGISTER_PC * sizeof(uint64_t));
    if (cursor_u64(&pc) != registers->values[REGISTER_PC] || pc.failed)
        return false;
    struct registers saved = {.known = (1U << REGISTER_COUNT) - 1};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        saved.values[numbers[i]] = cursor_u64(&context);
    uint64_t distance = saved.values[REGISTER_STACK] - registers->values[REGISTER_STACK];
    if (distance < RED_ZONE + sizeof saved.values || distance > farthest)
        return false;
    *registers = saved;
    return true;
}

bool arch_resume_at_fault(const struct rule *rule, struct cursor above, bool lacks_call,
                          struct registers *registers)
{
    /* CoreCLR states in its unwind information that the address lies below the red zone. */
    struct saved address = rule->saved[TRACKED_RETURN_ADDRESS];
    if ((address.how == SAVED_AT_CFA && address.offset < -RED_ZONE) ||
        restore_mono_context(above, registers))
        return true;
    /* After SIGFPE, Mono only steps over the red zone. */
    registers->values[REGISTER_STACK] += lacks_call ? RED_ZONE : 0;
    return lacks_call;
}

bool arch_ends_with_call(struct cursor code)
{
    for (size_t length = 2; length <= SMALLER(code.size, LONGEST_CALL); length++) {
        const uint8_t *start = code.data + code.size - length;
        struct instruction instruction;
        if ((*start == 0xe8 || *start == 0xff) && instruction_decode(&instruction, start, length) &&
            instruction.length == length && instruction.flow == FLOW_CALL)
            return true;
    }
    return false;
}

bool arch_starts_with_call(struct cursor code)
{
    struct instruction instruction;
    return cursor_left(&code) && instruction_decode(&instruction, code.data, code.size) &&
           instruction.flow == FLOW_CALL;
}

bool arch_returns_from_signal(struct cursor code)
{
    /* mov $15, %rax; syscall */
    static const uint8_t sigreturn[SIGNAL_RETURN_SIZE] = {0x48, 0xc7, 0xc0, 0x0f, 0,
                                                          0,    0,    0x0f, 0x05};
    const uint8_t *bytes = cursor_take(&code, sizeof sigreturn);
    return bytes && memcmp(bytes, sigreturn, sizeof sigreturn) == 0;
}

struct rule arch_frameless_rule(unsigned slots)
{
    return (struct rule){
        .type = RULE_STEP,
        .is_inferred = true,
        .cfa_register = REGISTER_STACK,
        .cfa_offset = (int32_t)(8 * (slots + 1)),
        .saved[TRACKED_RETURN_ADDRESS] = {-8, SAVED_AT_CFA, 0},
    };
}

struct rule arch_frame_pointer_rule(void)
{
    struct rule rule = arch_frameless_rule(1);
    rule.cfa_register = REGISTER_FRAME;
    rule.saved[TRACKED_FRAME_POINTER] = (struct saved){-16, SAVED_AT_CFA, 0};
    rule.saved[TRACKED_BASE_POINTER].how = SAVED_LOST;
    return rule;
}
