#include "tools/bpf/code.h"

#include "tools/perf_events/open.h"
#include "tools/perf_events/tracepoint.h"
#include "tools/target/target.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void emit(struct code *code, int operation, int target, int source, int offset,
                 int32_t number)
{
    vector_push(&code->instructions, (struct bpf_insn){(uint8_t)operation, target & 15, source & 15,
                                                       (int16_t)offset, number});
}

void code_begin(struct code *code)
{
    *code = (struct code){0};
    code_with_register(code, BPF_MOV, RECORD_REGISTER, BPF_REG_1);
}

void code_free(struct code *code)
{
    vector_free(&code->instructions);
    vector_free(&code->label_positions);
}

code_label code_new_label(struct code *code)
{
    vector_push(&code->label_positions, 0);
    return (code_label)SMALLER(code->label_positions.count - 1, INT16_MAX);
}

void code_place(struct code *code, code_label label)
{
    code->label_positions.items[label] = code->instructions.count;
}

void code_with_number(struct code *code, int operation, int target, int32_t number)
{
    emit(code, BPF_ALU64 | operation | BPF_K, target, 0, 0, number);
}

void code_with_register(struct code *code, int operation, int target, int source)
{
    emit(code, BPF_ALU64 | operation | BPF_X, target, source, 0, 0);
}

static void emit_wide(struct code *code, int target, int meaning, uint64_t number)
{
    emit(code, BPF_LD | BPF_DW, target, meaning, 0, (int32_t)(uint32_t)number);
    emit(code, 0, 0, 0, 0, (int32_t)(uint32_t)(number >> 32));
}

void code_set(struct code *code, int target, uint64_t number)
{
    emit_wide(code, target, 0, number);
}

void code_set_map(struct code *code, int target, int map)
{
    emit_wide(code, target, BPF_PSEUDO_MAP_FD, (uint32_t)map);
}

void code_extend(struct code *code, int target, unsigned size, bool is_signed)
{
    if (size == 8)
        return;
    code_with_number(code, BPF_LSH, target, (int32_t)(64 - 8 * size));
    code_with_number(code, is_signed ? BPF_ARSH : BPF_RSH, target, (int32_t)(64 - 8 * size));
}

static int memory_access(unsigned size)
{
    return BPF_MEM | (size == 1 ? BPF_B : size == 2 ? BPF_H : size == 4 ? BPF_W : BPF_DW);
}

void code_load(struct code *code, int target, unsigned size, int base, int offset)
{
    emit(code, BPF_LDX | memory_access(size), target, base, offset, 0);
}

void code_store(struct code *code, int source, unsigned size, int base, int offset)
{
    emit(code, BPF_STX | memory_access(size), base, source, offset, 0);
}

void code_add_atomically(struct code *code, int source, int address)
{
    emit(code, BPF_STX | BPF_XADD | BPF_DW, address, source, 0, BPF_ADD);
}

bool code_load_field(struct code *code, const struct field *field)
{
    /* For programs, the kernel puts a pointer in the place of the fields that all records share. */
    if (strcmp(field->name, "common_pid") == 0)
        code_call(code, BPF_FUNC_get_current_pid_tgid);
    else if (field->is_number && field->offset >= sizeof(void *) && field->offset <= INT16_MAX)
        code_load(code, BPF_REG_0, field->size, RECORD_REGISTER, (int)field->offset);
    else
        return false;
    if (field->is_signed)
        code_extend(code, BPF_REG_0, field->size, true);
    return true;
}

void code_call(struct code *code, enum bpf_func_id helper)
{
    emit(code, BPF_JMP | BPF_CALL, 0, 0, 0, (int32_t)helper);
}

void code_look_up(struct code *code, int map, code_label missing)
{
    const int key = -4; /* on the stack */
    code_store(code, BPF_REG_0, sizeof(uint32_t), BPF_REG_10, key);
    code_set_map(code, BPF_REG_1, map);
    code_with_register(code, BPF_MOV, BPF_REG_2, BPF_REG_10);
    code_with_number(code, BPF_ADD, BPF_REG_2, key);
    code_call(code, BPF_FUNC_map_lookup_elem);
    code_jump_if(code, BPF_REG_0, BPF_JEQ, 0, missing);
}

void code_jump(struct code *code, code_label label)
{
    emit(code, BPF_JMP | BPF_JA, 0, 0, label, 0);
}

void code_jump_if(struct code *code, int left, int condition, uint64_t right, code_label label)
{
    if ((int64_t)right == (int32_t)right) {
        emit(code, BPF_JMP | condition | BPF_K, left, 0, label, (int32_t)right);
    } else {
        code_set(code, BPF_REG_5, right);
        emit(code, BPF_JMP | condition | BPF_X, left, BPF_REG_5, label, 0);
    }
}

void code_return(struct code *code, int32_t result)
{
    code_with_number(code, BPF_MOV, BPF_REG_0, result);
    emit(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

static int load(struct code *code, enum bpf_prog_type type)
{
    /* With a result of 0, the kernel would hide a tracepoint from everybody else's perf. */
    code_return(code, 1);
    if (code->instructions.count > INT16_MAX || code->label_positions.count > INT16_MAX) {
        errno = E2BIG;
        return -1;
    }
    for (size_t i = 0; i < code->instructions.count; i++) {
        struct bpf_insn *instruction = &code->instructions.items[i];
        int operation = BPF_OP(instruction->code);
        if (BPF_CLASS(instruction->code) == BPF_JMP && operation != BPF_CALL &&
            operation != BPF_EXIT)
            instruction->off = (int16_t)(code->label_positions.items[instruction->off] - i - 1);
    }
    /* The kernel's name for MIT code that may be used under the GPL, as taking a sample needs. */
    return bpf_prog_load(type, "jitagent", "Dual MIT/GPL", code->instructions.items,
                         code->instructions.count, NULL);
}

static bool finish(struct code *code, struct attached_code attempt, bool is_attached,
                   struct attached_code *attached)
{
    int cause = errno;
    code_free(code);
    if (is_attached)
        *attached = attempt;
    else
        code_detach(attempt);
    errno = cause;
    return is_attached;
}

static bool attach_to_event(struct code *code, enum bpf_prog_type type,
                            struct perf_event_attr *attributes, struct attached_code *attached)
{
    int program = load(code, type);
    int event = program < 0 ? -1 : event_open(attributes, 0, -1);
    bool is_attached = event >= 0 && ioctl(event, PERF_EVENT_IOC_SET_BPF, program) == 0;
    return finish(code, (struct attached_code){program, event}, is_attached, attached);
}

bool code_attach(struct code *code, const char *tracepoint, struct attached_code *attached)
{
    /* The program runs for all tasks and CPUs, whatever the event is for. Leaving the event
     * disabled spares the kernel from building a sample as well. */
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_TRACEPOINT,
        .config = tracepoint_id(tracepoint),
        .disabled = 1,
    };
    return attach_to_event(code, BPF_PROG_TYPE_TRACEPOINT, &attributes, attached);
}

bool code_attach_to_function(struct code *code, const char *name, struct attached_code *attached)
{
    long type = kernel_setting("/sys/bus/event_source/devices/kprobe/type");
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = type > 0 ? (uint32_t)type : INT32_MAX, /* which nothing has */
        .kprobe_func = (uintptr_t)name,
        .disabled = 1,
    };
    return attach_to_event(code, BPF_PROG_TYPE_KPROBE, &attributes, attached);
}

bool code_attach_raw(struct code *code, const char *tracepoint, struct attached_code *attached)
{
    int program = load(code, BPF_PROG_TYPE_RAW_TRACEPOINT);
    int link = program < 0 ? -1 : bpf_raw_tracepoint_open(strchr(tracepoint, ':') + 1, program);
    return finish(code, (struct attached_code){program, link}, link >= 0, attached);
}

int code_load_filter(struct code *code)
{
    int program = load(code, BPF_PROG_TYPE_PERF_EVENT);
    code_free(code);
    return program;
}

/* Whoever lets go of a tracepoint's event last waits for the kernel, for about 100 ms. A map that
 * holds the event lets go of it in the background. It refuses other links, which close quickly. */
static void close_link(int link)
{
    const uint32_t key = 0;
    int holder =
        bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, sizeof key, sizeof link, 1, NULL);
    if (holder >= 0)
        bpf_map_update_elem(holder, &key, &link, BPF_ANY);
    close(link);
    if (holder >= 0)
        close(holder);
}

void code_detach(struct attached_code attached)
{
    if (attached.link >= 0)
        close_link(attached.link);
    if (attached.program >= 0)
        close(attached.program);
}
