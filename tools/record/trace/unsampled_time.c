#include "tools/record/trace/unsampled_time.h"

#include "common/procfs.h"

#include <unistd.h>

enum {
    READING_MILLISECONDS = 100,
    JUDGING_MILLISECONDS = 1000,
    /* What chance explains: so many standard deviations, and a part of the time on top. */
    DEVIATIONS = 4,
    TOLERATED_PERCENT = 5,
    MOST_PERIODS_IN_SAMPLE = 50000,
    FIRST_CHILDREN_FIELD = 16, /* of /proc/PID/stat: cutime, and then cstime */
};

struct cpu_account {
    uint32_t pid;
    struct cpu_account *parent; /* the nearest that lives */
    bool was_running;           /* so it may wait for children that were never ours */
    bool needs_start, has_total, has_missed_time;
    uint64_t used;        /* by its clock */
    uint64_t placed;      /* the part of that which samples stand for */
    uint64_t used_before; /* when the two last agreed */
    uint64_t samples, sampled;
    bool is_just_read;
    uint64_t missing; /* at the last reading */
};

static struct cpu_account *open_account(struct unsampled_time *time, uint32_t pid)
{
    struct cpu_account *account = allocate(1, sizeof *account);
    account->pid = pid;
    vector_push(&time->accounts, account);
    pointer_map_put(&time->by_pid, pid, account);
    return account;
}

void unsampled_time_add_process(struct unsampled_time *time, uint32_t pid, bool was_running)
{
    if (!time->period)
        return;
    struct cpu_account *account = open_account(time, pid);
    account->was_running = account->needs_start = was_running;
}

void unsampled_time_follow(struct unsampled_time *time, const struct perf_record *record)
{
    struct cpu_account *account = pointer_map_get(&time->by_pid, record->pid);
    if (record->type == PERF_RECORD_SAMPLE && account) {
        account->placed += record->sample.period;
        account->sampled += record->sample.period;
        account->samples++;
    } else if (record->type == PERF_RECORD_FORK && record->pid != record->parent_pid) {
        struct cpu_account *parent = pointer_map_get(&time->by_pid, record->parent_pid);
        if (parent)
            open_account(time, record->pid)->parent = parent;
    }
}

static uint64_t time_of_children(uint32_t pid)
{
    char text[1024];
    procfs_read(PROCESS_PATH(pid, "stat"), text, sizeof text);
    uint64_t ticks = procfs_stat_field(text, FIRST_CHILDREN_FIELD) +
                     procfs_stat_field(text, FIRST_CHILDREN_FIELD + 1);
    return ticks * (NANOSECONDS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* False once it has been waited for. */
static bool find_clock(const struct unsampled_time *time, const struct cpu_account *account,
                       clockid_t *clock)
{
    return pointer_map_get(&time->by_pid, account->pid) == account &&
           clock_getcpuclockid((pid_t)account->pid, clock) == 0;
}

void unsampled_time_read_clocks(struct unsampled_time *time, bool is_last)
{
    uint64_t now = clock_now(CLOCK_MONOTONIC);
    if (!is_last && now - time->read_at < READING_MILLISECONDS * NANOSECONDS_PER_MILLISECOND)
        return;
    time->read_at = now;
    time->has_reading = true;
    for (size_t i = 0; i < time->accounts.count; i++) {
        struct cpu_account *account = time->accounts.items[i];
        clockid_t clock;
        struct timespec own;
        if (account->has_total || !find_clock(time, account, &clock) || clock_gettime(clock, &own))
            continue;
        uint64_t used = (uint64_t)own.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)own.tv_nsec +
                        (account->was_running ? 0 : time_of_children(account->pid));
        account->used = LARGER(account->used, used);
        account->is_just_read = true;
        if (account->needs_start)
            account->placed = account->used_before = used;
        account->needs_start = false;
    }
}

void unsampled_time_take_total(struct unsampled_time *time, uint32_t pid, uint64_t total)
{
    struct cpu_account *account = pointer_map_get(&time->by_pid, pid);
    if (!account)
        return;
    account->used = total;
    account->has_total = account->is_just_read = true;
}

static bool is_beyond_chance(const struct unsampled_time *time, const struct cpu_account *account)
{
    double used = (double)(account->used - account->used_before);
    double period = (double)LARGER(time->period, account->sampled / LARGER(account->samples, 1));
    double excess = (double)account->missing - used * TOLERATED_PERCENT / 100;
    return excess > 0 && excess * excess > DEVIATIONS * DEVIATIONS * used * period;
}

static void hand_over(const struct unsampled_time *time, const struct synthesizer *synthesizer,
                      uint32_t pid, uint64_t periods)
{
    static const uint64_t no_frames;
    for (uint64_t part; (part = SMALLER(periods, MOST_PERIODS_IN_SAMPLE)); periods -= part) {
        struct perf_record record = {
            .type = PERF_RECORD_SAMPLE,
            .misc = PERF_RECORD_MISC_USER | PERF_OWN_UNSAMPLED,
            .pid = pid,
            .tid = pid,
            .time = synthesizer->time,
            .sample = {.period = part * time->period,
                       .chain.data = time->has_chains ? (const uint8_t *)&no_frames : NULL},
        };
        synthesize_sample(synthesizer, record);
    }
}

static void settle(const struct unsampled_time *time, struct cpu_account *account,
                   const struct synthesizer *synthesizer, bool is_last)
{
    if (!is_beyond_chance(time, account) && !(is_last && account->has_missed_time))
        return;
    uint64_t periods = account->missing / time->period;
    hand_over(time, synthesizer, account->pid, periods);
    account->placed += periods * time->period;
    account->missing -= periods * time->period;
    account->used_before = account->used;
    account->has_missed_time = !is_last;
}

static void close_account(struct unsampled_time *time, size_t index)
{
    struct cpu_account *account = time->accounts.items[index];
    struct cpu_account *parent = account->parent;
    if (parent && !parent->was_running) {
        parent->placed += account->placed;
        parent->sampled += account->sampled;
        parent->samples += account->samples;
    }
    for (size_t i = index + 1; i < time->accounts.count; i++) {
        struct cpu_account *later = time->accounts.items[i - 1] = time->accounts.items[i];
        if (later->parent == account)
            later->parent = parent;
    }
    time->accounts.count--;
    if (pointer_map_get(&time->by_pid, account->pid) == account)
        word_map_remove(&time->by_pid, account->pid);
    free(account);
}

void unsampled_time_judge(struct unsampled_time *time, const struct synthesizer *synthesizer,
                          bool is_last)
{
    bool is_due = is_last || synthesizer->time - time->judged_at >=
                                 JUDGING_MILLISECONDS * NANOSECONDS_PER_MILLISECOND;
    if (!is_due && !time->has_reading)
        return;
    time->has_reading = false;
    if (is_due)
        time->judged_at = synthesizer->time;
    /* Children go first, since a parent's reading has those that are gone. */
    for (size_t i = time->accounts.count; i-- > 0;) {
        struct cpu_account *account = time->accounts.items[i];
        clockid_t clock;
        bool is_gone = !find_clock(time, account, &clock);
        if (account->is_just_read)
            account->missing = account->used - SMALLER(account->placed, account->used);
        account->is_just_read = false;
        if (is_due || is_gone)
            settle(time, account, synthesizer, is_last || is_gone);
        if (is_gone)
            close_account(time, i);
    }
}

void unsampled_time_free(struct unsampled_time *time)
{
    vector_each (account, &time->accounts)
        free(*account);
    vector_free(&time->accounts);
    word_map_free(&time->by_pid);
    *time = (struct unsampled_time){0};
}
