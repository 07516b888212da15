#include "tools/record/perf/wait_program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

enum {
    STACK_PRICE = 2000000, /* nanoseconds: 500 stacks a second on each CPU */
    CREDIT = 250 * STACK_PRICE,
    DEBT_SHIFT = 2, /* the threshold is a quarter of the debt */
    HIGHEST_THRESHOLD = INT32_MAX,
    MOST_THREADS = 1 << 15,

    /* The arguments of the raw sched_switch, since Linux 5.18. */
    WAS_PREEMPTED = 0,
    PREVIOUS_STATE = 3 * sizeof(uint64_t),
    HAS_SWITCHED = 0, /* that of sched_exit_tp */

    NOW_REGISTER = BPF_REG_9,
    BUDGET_REGISTER = BPF_REG_8,
    LENGTH_REGISTER = BPF_REG_7,

    /* On the program's stack. The first two are a sample's raw data. */
    LENGTH_SLOT = -48,
    THRESHOLD_SLOT = -40,
    START_SLOT = -32,
    THREAD_SLOT = -24,
};

static void point_at(struct code *code, int target, int slot)
{
    code_with_register(code, BPF_MOV, target, BPF_REG_10);
    code_with_number(code, BPF_ADD, target, slot);
}

static void store_in(struct code *code, int source, int slot)
{
    code_store(code, source, sizeof(uint64_t), BPF_REG_10, slot);
}

/* Points register 0 at the current thread's start, or jumps. */
static void find_start(const struct wait_program *program, struct code *code, code_label missing)
{
    code_call(code, BPF_FUNC_get_current_pid_tgid);
    code_store(code, BPF_REG_0, sizeof(uint32_t), BPF_REG_10, THREAD_SLOT);
    code_look_up(code, program->starts, missing);
}

static void read_clock(struct code *code)
{
    code_call(code, BPF_FUNC_ktime_get_ns);
    code_with_register(code, BPF_MOV, NOW_REGISTER, BPF_REG_0);
}

/* Register 1 gets what this CPU has spent beyond its credit, which may be negative. */
static void load_debt(const struct wait_program *program, struct code *code, code_label failed)
{
    code_with_number(code, BPF_MOV, BPF_REG_0, 0);
    code_look_up(code, program->budgets, failed);
    code_with_register(code, BPF_MOV, BUDGET_REGISTER, BPF_REG_0);
    code_load(code, BPF_REG_1, sizeof(uint64_t), BUDGET_REGISTER, 0);
    code_with_register(code, BPF_SUB, BPF_REG_1, NOW_REGISTER);
    code_with_number(code, BPF_SUB, BPF_REG_1, CREDIT);
}

static void keep_above_zero(struct code *code, int target)
{
    code_label positive = code_new_label(code);
    code_jump_if(code, target, BPF_JSGT, 0, positive);
    code_with_number(code, BPF_MOV, target, 0);
    code_place(code, positive);
}

static void pay_and_sample(const struct wait_program *program, struct code *code)
{
    code_load(code, BPF_REG_1, sizeof(uint64_t), BUDGET_REGISTER, 0);
    code_with_register(code, BPF_SUB, BPF_REG_1, NOW_REGISTER);
    keep_above_zero(code, BPF_REG_1);
    code_with_register(code, BPF_ADD, BPF_REG_1, NOW_REGISTER);
    code_with_number(code, BPF_ADD, BPF_REG_1, STACK_PRICE);
    code_store(code, BPF_REG_1, sizeof(uint64_t), BUDGET_REGISTER, 0);
    code_with_register(code, BPF_MOV, BPF_REG_1, RECORD_REGISTER);
    code_set_map(code, BPF_REG_2, program->outputs);
    code_set(code, BPF_REG_3, BPF_F_CURRENT_CPU);
    point_at(code, BPF_REG_4, LENGTH_SLOT);
    code_with_number(code, BPF_MOV, BPF_REG_5, 2 * sizeof(uint64_t));
    code_call(code, BPF_FUNC_perf_event_output);
}

static void note_start(const struct wait_program *program, struct code *code, code_label end)
{
    code_label is_new = code_new_label(code);
    find_start(program, code, is_new);
    code_store(code, NOW_REGISTER, sizeof(uint64_t), BPF_REG_0, 0);
    code_jump(code, end);
    code_place(code, is_new);
    store_in(code, NOW_REGISTER, START_SLOT);
    code_set_map(code, BPF_REG_1, program->starts);
    point_at(code, BPF_REG_2, THREAD_SLOT);
    point_at(code, BPF_REG_3, START_SLOT);
    code_with_number(code, BPF_MOV, BPF_REG_4, BPF_ANY);
    code_call(code, BPF_FUNC_map_update_elem);
}

static bool watch_leaving(struct wait_program *program, const struct family *family)
{
    struct code code;
    code_begin(&code);
    code_label in_debt = code_new_label(&code);
    code_label end = code_new_label(&code);
    code_load(&code, BPF_REG_0, sizeof(uint64_t), RECORD_REGISTER, WAS_PREEMPTED);
    code_jump_if(&code, BPF_REG_0, BPF_JNE, 0, end);
    code_load(&code, BPF_REG_0, sizeof(uint64_t), RECORD_REGISTER, PREVIOUS_STATE);
    code_jump_if(&code, BPF_REG_0, BPF_JEQ, 0, end);
    family_compile_test(family, &code, end);
    read_clock(&code);
    load_debt(program, &code, end);
    code_jump_if(&code, BPF_REG_1, BPF_JSGT, 0, in_debt);
    code_with_number(&code, BPF_MOV, BPF_REG_1, 0);
    store_in(&code, BPF_REG_1, LENGTH_SLOT);
    store_in(&code, BPF_REG_1, THRESHOLD_SLOT);
    pay_and_sample(program, &code);
    code_jump(&code, end);
    code_place(&code, in_debt);
    note_start(program, &code, end);
    code_place(&code, end);
    return code_attach_raw(&code, "sched:sched_switch", &program->leaving);
}

/* Clears the thread's start, or jumps if it has none. */
static void take_length(const struct wait_program *program, struct code *code, code_label none)
{
    find_start(program, code, none);
    code_load(code, LENGTH_REGISTER, sizeof(uint64_t), BPF_REG_0, 0);
    code_jump_if(code, LENGTH_REGISTER, BPF_JEQ, 0, none);
    code_with_number(code, BPF_MOV, BPF_REG_1, 0);
    code_store(code, BPF_REG_1, sizeof(uint64_t), BPF_REG_0, 0);
    read_clock(code);
    code_with_register(code, BPF_SUB, BPF_REG_0, LENGTH_REGISTER);
    code_jump_if(code, BPF_REG_0, BPF_JSLE, 0, none);
    code_with_register(code, BPF_MOV, LENGTH_REGISTER, BPF_REG_0);
    store_in(code, LENGTH_REGISTER, LENGTH_SLOT);
}

static void compile_returning(const struct wait_program *program, struct code *code,
                              bool is_tracepoint)
{
    code_begin(code);
    code_label is_in_range = code_new_label(code);
    code_label end = code_new_label(code);
    if (is_tracepoint) { /* which also runs after each yield that changes nothing */
        code_load(code, BPF_REG_0, sizeof(uint64_t), RECORD_REGISTER, HAS_SWITCHED);
        code_jump_if(code, BPF_REG_0, BPF_JEQ, 0, end);
    }
    take_length(program, code, end);
    load_debt(program, code, end);
    keep_above_zero(code, BPF_REG_1);
    code_with_number(code, BPF_RSH, BPF_REG_1, DEBT_SHIFT);
    code_jump_if(code, BPF_REG_1, BPF_JLE, HIGHEST_THRESHOLD, is_in_range);
    code_with_number(code, BPF_MOV, BPF_REG_1, HIGHEST_THRESHOLD);
    code_place(code, is_in_range);
    store_in(code, BPF_REG_1, THRESHOLD_SLOT);
    /* It is sampled if a random time below the threshold is below its length too. */
    code_call(code, BPF_FUNC_get_prandom_u32);
    code_extend(code, BPF_REG_0, sizeof(uint32_t), false);
    code_load(code, BPF_REG_1, sizeof(uint64_t), BPF_REG_10, THRESHOLD_SLOT);
    code_with_register(code, BPF_MUL, BPF_REG_0, BPF_REG_1);
    code_with_number(code, BPF_RSH, BPF_REG_0, 32);
    code_with_register(code, BPF_SUB, BPF_REG_0, LENGTH_REGISTER);
    code_jump_if(code, BPF_REG_0, BPF_JSGE, 0, end);
    pay_and_sample(program, code);
    code_place(code, end);
}

/* Before Linux 6.16, no tracepoint runs in the thread that has just got its CPU back. */
static bool watch_returning(struct wait_program *program)
{
    static const char *const functions[] = {"finish_task_switch.isra.0", "finish_task_switch"};
    struct code code;
    compile_returning(program, &code, true);
    bool is_attached = code_attach_raw(&code, "sched:sched_exit_tp", &program->returning);
    for (size_t i = 0; !is_attached && i < COUNT_OF(functions); i++) {
        compile_returning(program, &code, false);
        is_attached = code_attach_to_function(&code, functions[i], &program->returning);
    }
    return is_attached;
}

static void change_plan(const struct wait_program *program, struct sampling_plan *plan)
{
    struct planned_event *switches = plan->events.items;
    while (switches[1].ring == RING_SAMPLES)
        switches++;
    free(switches->event.name);
    switches->event.name = copy_string(PERF_WAIT_STACK_EVENT);
    switches->event.attributes.type = PERF_TYPE_SOFTWARE;
    switches->event.attributes.config = PERF_COUNT_SW_BPF_OUTPUT;
    switches->event.attributes.sample_type |= PERF_SAMPLE_RAW;
    switches->filter = NULL;
    switches->outputs = &program->outputs;
    vector_each (planned, &plan->events)
        plan_for_each_cpu(planned);
}

bool wait_program_open(struct wait_program *program, const struct family *family,
                       struct sampling_plan *plan)
{
    const uint32_t key = sizeof(uint32_t);
    uint32_t cpus = (uint32_t)LARGER(libbpf_num_possible_cpus(), 0);
    *program = (struct wait_program){
        .is_open = true,
        .outputs = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "jitagent_waits", key, sizeof(int),
                                  cpus, NULL),
        .budgets = bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, "jitagent_budget", key,
                                  sizeof(uint64_t), 1, NULL),
        .starts = bpf_map_create(BPF_MAP_TYPE_LRU_HASH, "jitagent_starts", key, sizeof(uint64_t),
                                 MOST_THREADS, NULL),
        .leaving = {-1, -1},
        .returning = {-1, -1},
    };
    if (watch_returning(program) && watch_leaving(program, family))
        change_plan(program, plan);
    else
        wait_program_close(program);
    return program->is_open;
}

void wait_program_close(struct wait_program *program)
{
    if (!program->is_open)
        return;
    code_detach(program->leaving);
    code_detach(program->returning);
    const int maps[] = {program->outputs, program->budgets, program->starts};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        if (maps[i] >= 0)
            close(maps[i]);
    }
    program->is_open = false;
}

void wait_program_weigh(struct perf_sample *sample)
{
    uint64_t length = cursor_u64(&sample->raw);
    uint64_t threshold = cursor_u64(&sample->raw);
    sample->raw = (struct cursor){0};
    sample->period = !length              ? 0
                     : length < threshold ? PERF_ONE_WAIT * threshold / length
                                          : PERF_ONE_WAIT;
}
