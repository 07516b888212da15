#include "tools/record/perf/blocked_stacks.h"

#include "common/procfs.h"
#include "tools/arch/arch.h"
#include "tools/base/message.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <stdio.h>
#include <sys/uio.h>

enum {
    MOST_COPIES = 64,
    MOST_LAST_COPIES = 1024,
    /* A wait has to last about this long for its stack to be read. */
    READING_MILLISECONDS = 5,
    LONG_MILLISECONDS = 200,
    /* Reading takes this part of a CPU, and what was not used of that is kept for a while. */
    READING_SHARE = 50,
    CREDIT_MILLISECONDS = 1000,
};

enum progress {
    NOT_WANTED = 1,
    AGEING,
    UNREAD,
    READ,
};

static void set_progress(struct blocked_stacks *stacks, uint32_t pid, uint32_t tid,
                         enum progress progress)
{
    word_map_put(&stacks->blocked, tid, word_of_pair(pid, progress));
    if (progress == UNREAD)
        vector_push(&stacks->unread, tid);
}

void blocked_stacks_follow(struct blocked_stacks *stacks, const struct perf_record *record)
{
    const uint16_t direction = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    bool is_switch = record->type == PERF_RECORD_SWITCH;
    if (is_switch && (record->misc & direction) == PERF_RECORD_MISC_SWITCH_OUT)
        set_progress(stacks, record->pid, record->tid,
                     stacks->wanted == ALL_WAITS ? UNREAD : NOT_WANTED);
    else if (is_switch || record->type == PERF_RECORD_EXIT)
        word_map_remove(&stacks->blocked, record->tid);
}

static void advance_all(struct blocked_stacks *stacks, enum progress from, enum progress to)
{
    for (size_t i = 0; i < stacks->blocked.capacity; i++) {
        struct word_entry *entry = &stacks->blocked.slots[i];
        if ((uint32_t)entry->value != from)
            continue;
        entry->value = word_of_pair((uint32_t)(entry->value >> 32), to);
        if (to == UNREAD)
            vector_push(&stacks->unread, (uint32_t)entry->key);
    }
}

void blocked_stacks_want_all(struct blocked_stacks *stacks, pid_t pid)
{
    advance_all(stacks, NOT_WANTED, UNREAD);
    advance_all(stacks, AGEING, UNREAD);
    advance_all(stacks, READ, UNREAD);
    stacks->is_urgent = true;
    if (pid > 0)
        blocked_stacks_want_threads(stacks, pid);
}

void blocked_stacks_want_threads(struct blocked_stacks *stacks, pid_t pid)
{
    struct thread_ids threads = {0};
    process_list_threads(pid, &threads);
    vector_each (tid, &threads.all)
        set_progress(stacks, (uint32_t)pid, (uint32_t)*tid, UNREAD);
    vector_free(&threads.all);
}

/* The file says "running", or ends with the stack pointer and the instruction. */
static bool read_position(struct stack_copy *copy)
{
    char text[256];
    procfs_read(THREAD_PATH(copy->pid, copy->tid, "syscall"), text, sizeof text);
    for (size_t i = COUNT_OF(copy->stack_and_pc); i-- > 0;) {
        char *last = strrchr(text, ' ');
        if (!last)
            return false;
        copy->stack_and_pc[i] = strtoull(last, NULL, 16);
        *last = '\0';
    }
    return copy->stack_and_pc[0] != 0;
}

static bool read_stack(struct stack_copy *copy, size_t size)
{
    struct iovec ours = {allocate_raw(size), size};
    struct iovec theirs = {(void *)(uintptr_t)copy->stack_and_pc[0], size};
    ssize_t count = process_vm_readv((pid_t)copy->tid, &ours, 1, &theirs, 1, 0);
    copy->stack = cursor_over(ours.iov_base, (size_t)LARGER(count, 0));
    return count > 0;
}

void blocked_stacks_drop_copies(struct blocked_stacks *stacks)
{
    vector_each (copy, &stacks->copies)
        free((void *)copy->stack.data);
    stacks->copies.count = 0;
}

static void read_unread(struct blocked_stacks *stacks, size_t most, const struct warnings *warnings)
{
    while (stacks->unread.count && stacks->copies.count < most) {
        struct stack_copy copy = {.tid = stacks->unread.items[--stacks->unread.count]};
        uint64_t known = word_map_get(&stacks->blocked, copy.tid);
        if ((uint32_t)known != UNREAD)
            continue;
        copy.pid = (uint32_t)(known >> 32);
        set_progress(stacks, copy.pid, copy.tid, READ);
        errno = 0;
        if (read_position(&copy) && read_stack(&copy, stacks->stack_size)) {
            copy.time = clock_now(CLOCK_MONOTONIC);
            vector_push(&stacks->copies, copy);
            continue;
        }
        if (errno == ENOENT)
            word_map_remove(&stacks->blocked, copy.tid);
        /* A thread that is just ending gives EACCES. */
        if (errno == EPERM && !stacks->was_refused) {
            warn_to(
                warnings,
                "the stacks of blocked threads are closed to us (kernel.yama.ptrace_scope, or a "
                "container's rules), so some waits have none; start the program under record, or "
                "record as root");
            stacks->was_refused = true;
        }
        free((void *)copy.stack.data);
    }
}

int blocked_stacks_patience(const struct blocked_stacks *stacks, int milliseconds)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (stacks->unread.count && (stacks->is_urgent || now >= stacks->rests_until))
        return 0;
    if (!stacks->unread.count && stacks->wanted != ALL_WAITS)
        return milliseconds;
    uint64_t rest = (LARGER(stacks->rests_until, now) - now) / NANOSECONDS_PER_MILLISECOND;
    return (int)SMALLER(LARGER(rest, READING_MILLISECONDS), (uint64_t)milliseconds);
}

void blocked_stacks_read(struct blocked_stacks *stacks, const struct warnings *warnings)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (stacks->wanted == LONG_WAITS &&
        now - stacks->aged_at >= LONG_MILLISECONDS * NANOSECONDS_PER_MILLISECOND) {
        stacks->aged_at = now;
        advance_all(stacks, AGEING, UNREAD);
        advance_all(stacks, NOT_WANTED, AGEING);
    }
    stacks->is_urgent &= stacks->unread.count > 0;
    if (!stacks->unread.count || (!stacks->is_urgent && now < stacks->rests_until))
        return;
    uint64_t began = clock_now(CLOCK_THREAD_CPUTIME_ID);
    read_unread(stacks, MOST_COPIES, warnings);
    uint64_t work = stacks->is_urgent ? 0 : clock_now(CLOCK_THREAD_CPUTIME_ID) - began;
    uint64_t credit = SMALLER(now, CREDIT_MILLISECONDS * NANOSECONDS_PER_MILLISECOND);
    stacks->rests_until = LARGER(stacks->rests_until, now - credit) + work * READING_SHARE;
    stacks->is_urgent &= stacks->unread.count > 0;
}

void blocked_stacks_read_last(struct blocked_stacks *stacks, const struct warnings *warnings)
{
    if (stacks->wanted == NO_WAITS)
        return;
    advance_all(stacks, NOT_WANTED, UNREAD);
    advance_all(stacks, AGEING, UNREAD);
    read_unread(stacks, MOST_LAST_COPIES, warnings);
}

bool blocked_stacks_confirm(const struct blocked_stacks *stacks, const struct stack_copy *copy,
                            struct perf_record *record)
{
    *record = (struct perf_record){
        .type = PERF_RECORD_SAMPLE,
        .misc = PERF_RECORD_MISC_USER,
        .pid = copy->pid,
        .tid = copy->tid,
        .time = copy->time,
        .sample = {.ip = copy->stack_and_pc[1],
                   .period = 1,
                   .register_abi = PERF_SAMPLE_REGS_ABI_64,
                   .register_mask = arch_of_host()->stack_and_pc_registers,
                   .registers = cursor_over(copy->stack_and_pc, sizeof copy->stack_and_pc),
                   .stack = copy->stack},
    };
    return (uint32_t)word_map_get(&stacks->blocked, copy->tid) == READ;
}

void blocked_stacks_free(struct blocked_stacks *stacks)
{
    blocked_stacks_drop_copies(stacks);
    vector_free(&stacks->copies);
    vector_free(&stacks->unread);
    word_map_free(&stacks->blocked);
}
