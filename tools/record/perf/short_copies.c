#include "tools/record/perf/short_copies.h"

#include "tools/bpf/kernel_types.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

enum {
    SHORTEST_COPY = 8 << 10, /* each further one is twice as long */

    TASK_REGISTER = BPF_REG_7,
    POINTER_REGISTER = BPF_REG_8, /* the program's stack pointer */
    DEPTH_REGISTER = BPF_REG_9,
    WORD_ON_STACK = -8,

    /* Older headers lack these. */
    GET_CURRENT_TASK_BTF = 158,
    TASK_PT_REGS = 175,
};

enum member {
    STACK_POINTER,
    THREAD_ID_WORD,
    ADDRESS_SPACE,
    FIRST_STACK,
};

/* Replaces the address of a structure in register 0 with a member of it, or with 0. */
static void read_member(struct code *code, const struct kernel_member *member)
{
    code_with_register(code, BPF_MOV, BPF_REG_3, BPF_REG_0);
    code_with_number(code, BPF_ADD, BPF_REG_3, member->offset);
    code_with_register(code, BPF_MOV, BPF_REG_1, BPF_REG_10);
    code_with_number(code, BPF_ADD, BPF_REG_1, WORD_ON_STACK);
    code_with_number(code, BPF_MOV, BPF_REG_2, sizeof(uint64_t));
    code_call(code, BPF_FUNC_probe_read_kernel);
    code_load(code, BPF_REG_0, sizeof(uint64_t), BPF_REG_10, WORD_ON_STACK);
}

/* With a bound in register 0. One below the stack pointer gives a huge depth. */
static void measure_depth(struct code *code)
{
    code_with_register(code, BPF_MOV, DEPTH_REGISTER, BPF_REG_0);
    code_with_register(code, BPF_SUB, DEPTH_REGISTER, POINTER_REGISTER);
}

static void find_depth(struct code *code, const struct kernel_member *members, uint32_t most)
{
    code_label found = code_new_label(code);
    code_call(code, (enum bpf_func_id)GET_CURRENT_TASK_BTF);
    code_with_register(code, BPF_MOV, TASK_REGISTER, BPF_REG_0);
    code_with_register(code, BPF_MOV, BPF_REG_1, BPF_REG_0);
    code_call(code, (enum bpf_func_id)TASK_PT_REGS);
    read_member(code, &members[STACK_POINTER]);
    code_with_register(code, BPF_MOV, POINTER_REGISTER, BPF_REG_0);
    code_with_register(code, BPF_MOV, BPF_REG_0, TASK_REGISTER);
    read_member(code, &members[THREAD_ID_WORD]);
    measure_depth(code);
    code_jump_if(code, DEPTH_REGISTER, BPF_JLE, most, found);
    code_with_register(code, BPF_MOV, BPF_REG_0, TASK_REGISTER);
    read_member(code, &members[ADDRESS_SPACE]);
    read_member(code, &members[FIRST_STACK]);
    measure_depth(code);
    code_place(code, found);
}

static void hand_over_if_it_fits(struct code *code, const struct short_copy *copy)
{
    code_label next = code_new_label(code);
    code_label done = code_new_label(code);
    code_jump_if(code, DEPTH_REGISTER, BPF_JGT, copy->size, next);
    code_with_register(code, BPF_MOV, BPF_REG_1, RECORD_REGISTER);
    code_set_map(code, BPF_REG_2, copy->outputs);
    code_set(code, BPF_REG_3, BPF_F_CURRENT_CPU);
    code_with_register(code, BPF_MOV, BPF_REG_4, BPF_REG_10);
    code_with_number(code, BPF_ADD, BPF_REG_4, WORD_ON_STACK);
    code_with_number(code, BPF_MOV, BPF_REG_5, sizeof(uint64_t));
    code_call(code, BPF_FUNC_perf_event_output);
    code_jump_if(code, BPF_REG_0, BPF_JEQ, 0, done);
    /* A full ring has counted the loss. */
    code_jump_if(code, BPF_REG_0, BPF_JNE, (uint64_t)-ENOSPC, next);
    code_place(code, done);
    code_return(code, 0);
    code_place(code, next);
}

bool short_copies_compile(struct short_copies *copies, uint32_t longest, struct code *code)
{
    struct kernel_member members[] = {
        [STACK_POINTER] = {"pt_regs", .name = "sp"},
        [THREAD_ID_WORD] = {"task_struct", .name = "clear_child_tid"},
        [ADDRESS_SPACE] = {"task_struct", .name = "mm"},
        [FIRST_STACK] = {"mm_struct", .name = "start_stack"},
    };
    int cpus = libbpf_num_possible_cpus();
    if (longest <= SHORTEST_COPY || cpus <= 0 || !kernel_members_find(members, COUNT_OF(members)))
        return false;
    find_depth(code, members, longest);
    for (uint32_t size = SHORTEST_COPY; size < longest; size *= 2) {
        struct short_copy copy = {size,
                                  bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, sizeof(int),
                                                 sizeof(int), (uint32_t)cpus, NULL)};
        if (copy.outputs < 0)
            return false;
        vector_push(&copies->all, copy);
        hand_over_if_it_fits(code, &copy);
    }
    return true;
}

void short_copies_close(struct short_copies *copies)
{
    vector_each (copy, &copies->all)
        close(copy->outputs);
    vector_free(&copies->all);
}
