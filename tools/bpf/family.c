#include "tools/bpf/family.h"

#include "common/procfs.h"
#include "tools/target/running_process.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    ALL_PIDS = 1 << 22,
    ELEMENT_BITS = 12, /* an element of the table is a page of bytes */

    IS_MEMBER = 1,  /* in the byte of a process */
    HAS_EXITED = 2, /* in the byte of a thread */

    TASK_REGISTER = BPF_REG_7, /* the current pid in the upper half, the tid in the lower */
    SCRATCH_REGISTER = BPF_REG_8,
    VERDICT_REGISTER = BPF_REG_9,
};

enum half {
    OF_THREAD,
    OF_PROCESS
};

static void load_task(struct code *code)
{
    code_call(code, BPF_FUNC_get_current_pid_tgid);
    code_with_register(code, BPF_MOV, TASK_REGISTER, BPF_REG_0);
}

static void load_id(struct code *code, enum half half)
{
    code_with_register(code, BPF_MOV, BPF_REG_0, TASK_REGISTER);
    if (half == OF_PROCESS)
        code_with_number(code, BPF_RSH, BPF_REG_0, 32);
    else
        code_extend(code, BPF_REG_0, 4, false);
}

/* For the id in register 0: points that register at its byte, and loads register 1 with it. */
static void load_byte(const struct family *family, struct code *code, code_label failed)
{
    code_with_register(code, BPF_MOV, SCRATCH_REGISTER, BPF_REG_0);
    code_with_number(code, BPF_AND, SCRATCH_REGISTER, (1 << ELEMENT_BITS) - 1);
    code_with_number(code, BPF_RSH, BPF_REG_0, ELEMENT_BITS);
    code_look_up(code, family->table, failed);
    code_with_register(code, BPF_ADD, BPF_REG_0, SCRATCH_REGISTER);
    code_load(code, BPF_REG_1, 1, BPF_REG_0, 0);
}

static void change_byte(const struct family *family, struct code *code, enum half half,
                        int operation, int32_t bits, code_label failed)
{
    load_id(code, half);
    load_byte(family, code, failed);
    code_with_number(code, operation, BPF_REG_1, bits);
    code_store(code, BPF_REG_1, 1, BPF_REG_0, 0);
}

static void jump_unless_target(const struct family *family, struct code *code, code_label other)
{
    if (!family->pid_in_namespace) {
        load_id(code, OF_PROCESS);
        code_jump_if(code, BPF_REG_0, BPF_JNE, (uint64_t)family->target.pid, other);
        return;
    }
    const int answer = -16; /* on the stack */
    code_set(code, BPF_REG_1, family->namespace_device);
    code_set(code, BPF_REG_2, family->namespace_inode);
    code_with_register(code, BPF_MOV, BPF_REG_3, BPF_REG_10);
    code_with_number(code, BPF_ADD, BPF_REG_3, answer);
    code_with_number(code, BPF_MOV, BPF_REG_4, sizeof(struct bpf_pidns_info));
    code_call(code, BPF_FUNC_get_ns_current_pid_tgid);
    code_jump_if(code, BPF_REG_0, BPF_JNE, 0, other);
    code_load(code, BPF_REG_0, 4, BPF_REG_10, answer + (int)offsetof(struct bpf_pidns_info, tgid));
    code_jump_if(code, BPF_REG_0, BPF_JNE, (uint64_t)family->pid_in_namespace, other);
}

static void jump_unless_member(const struct family *family, struct code *code, code_label stranger)
{
    code_label member = code_new_label(code);
    load_id(code, OF_PROCESS);
    load_byte(family, code, stranger);
    code_jump_if(code, BPF_REG_1, BPF_JSET, IS_MEMBER, member);
    if (family->target.kind == TARGET_PROCESS)
        jump_unless_target(family, code, stranger);
    else
        code_jump(code, stranger);
    code_place(code, member);
}

void family_compile_test(const struct family *family, struct code *code, code_label stranger)
{
    load_task(code);
    jump_unless_member(family, code, stranger);
    load_id(code, OF_THREAD);
    load_byte(family, code, stranger);
    code_jump_if(code, BPF_REG_1, BPF_JSET, HAS_EXITED, stranger);
}

static bool attach(struct family *family, struct code *code, const char *tracepoint, bool is_raw)
{
    struct attached_code attached;
    if (!(is_raw ? code_attach_raw : code_attach)(code, tracepoint, &attached))
        return false;
    vector_push(&family->programs, attached);
    return true;
}

static bool watch_forks(struct family *family)
{
    const char *tracepoint = "task:task_newtask";
    struct fields fields;
    fields_load(&fields, tracepoint);
    const struct field *child = fields_find(&fields, "pid");
    struct code code;
    code_begin(&code);
    code_label judged = code_new_label(&code);
    code_label end = code_new_label(&code);
    load_task(&code);
    code_with_number(&code, BPF_MOV, VERDICT_REGISTER, 0);
    jump_unless_member(family, &code, judged);
    code_with_number(&code, BPF_MOV, VERDICT_REGISTER, IS_MEMBER);
    code_place(&code, judged);
    bool has_child = child && code_load_field(&code, child);
    load_byte(family, &code, end);
    code_store(&code, VERDICT_REGISTER, 1, BPF_REG_0, 0);
    code_place(&code, end);
    fields_free(&fields);
    if (has_child)
        return attach(family, &code, tracepoint, false);
    code_free(&code);
    errno = ENOENT;
    return false;
}

/* An exec renames the task right after it has enabled the counters. It also gives a thread the id
 * of its process, whose first thread has then exited. */
static bool watch_execs(struct family *family, const char *counted)
{
    const char *tracepoint = "task:task_rename";
    struct code code;
    code_begin(&code);
    code_label end = code_new_label(&code);
    load_task(&code);
    change_byte(family, &code, OF_THREAD, BPF_AND, ~HAS_EXITED, end);
    jump_unless_target(family, &code, end);
    change_byte(family, &code, OF_PROCESS, BPF_OR, IS_MEMBER, end);
    code_place(&code, end);
    /* A raw program would run after the one that counts. */
    return attach(family, &code, tracepoint, strcmp(counted, tracepoint) != 0);
}

bool family_watch_exits(struct family *family)
{
    struct code code;
    code_begin(&code);
    code_label end = code_new_label(&code);
    load_task(&code);
    change_byte(family, &code, OF_THREAD, BPF_OR, HAS_EXITED, end);
    code_place(&code, end);
    return attach(family, &code, "sched:sched_process_exit", true);
}

static bool find_namespace(struct family *family)
{
    struct stat status;
    if (stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == FIRST_PID_NAMESPACE)
        return true;
    family->pid_in_namespace = family->target.pid;
    if (family->target.kind == TARGET_PROCESS) {
        int result = stat(PROCESS_PATH(family->target.pid, "ns/pid"), &status);
        struct process_ids ids;
        if (result != 0 || !process_read_ids(family->target.pid, &ids))
            return false;
        family->pid_in_namespace = ids.inner_pid;
    }
    /* The kernel compares it with its own form of device numbers. */
    family->namespace_device = (uint64_t)major(status.st_dev) << 20 | minor(status.st_dev);
    family->namespace_inode = status.st_ino;
    return true;
}

bool family_watch_arrivals(struct family *family, struct target target, const char *counted)
{
    *family = (struct family){.target = target};
    family->table = bpf_map_create(BPF_MAP_TYPE_ARRAY, "jitagent_family", sizeof(uint32_t),
                                   1 << ELEMENT_BITS, ALL_PIDS >> ELEMENT_BITS, NULL);
    return family->table >= 0 && find_namespace(family) && watch_forks(family) &&
           watch_execs(family, counted);
}

void family_close(struct family *family)
{
    vector_each (attached, &family->programs)
        code_detach(*attached);
    vector_free(&family->programs);
    if (family->target.pid && family->table >= 0)
        close(family->table);
    *family = (struct family){0};
}
