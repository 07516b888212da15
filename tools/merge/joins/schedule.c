/* In a PID namespace a thread has two numbers: records give the recorder's, and the fields of
 * tracepoints the kernel's own. Tasks go by the kind that the switches give. */
#include "tools/merge/joins/schedule.h"

#include "tools/base/message.h"
#include "tools/merge/joins/task_clock.h"
#include "tools/merge/joins/waits.h"

enum {
    /* In the prev_state of sched_switch. */
    STATES_OF_WAITING = 0xff,
    STATES_OF_DEATH = 0x30,
    COMM_SIZE = 16,
};

enum meaning {
    TELLS_NOTHING,
    TELLS_SWITCH,       /* sched_switch */
    TELLS_SWITCH_STACK, /* the software event, which has no fields */
    TELLS_BLOCKED_STACK,
    TELLS_CHOSEN_WAIT,
    TELLS_WAKE,
    TELLS_MIGRATE,
};

struct source {
    enum meaning meaning;
    struct raw_field current, subject, subject_name, state, next, next_name;
};

struct task {
    uint32_t id;
    uint32_t thread;            /* the profile's, or 0 while that is not known */
    char name[COMM_SIZE + 1];   /* for a thread that only tracepoints tell of */
    struct profile_sample wait; /* the stack of its wait, if `wait.stack` is set */
    struct task_clock clock;
    /* Its last wait, which the kernel may yet choose: */
    uint64_t ended_at, ended_length;
    size_t ended_place; /* in `waits`, plus one; or 0 */
};

struct schedule {
    struct sample_merger *merger;
    VECTOR(struct source) sources; /* for each of the header's events */
    bool has_switch_records;
    bool has_switch_stacks;
    bool has_chosen_waits;
    bool is_in_namespace;
    bool follows_tasks;     /* rather than CPUs */
    struct word_map tasks;  /* by id */
    struct word_map on_cpu; /* by CPU: the task that the last switch there went to, plus one */
    uint64_t first_switch;
    uint64_t switches;
    uint64_t gaps; /* switches from another task than that one */
    bool has_lost_switches;
    struct waits waits;
};

static void *create(struct sample_merger *merger)
{
    struct schedule *schedule = allocate(1, sizeof *schedule);
    schedule->merger = schedule->waits.merger = merger;
    return schedule;
}

static void schedule_free(void *state)
{
    struct schedule *schedule = state;
    pointer_map_each (struct task, task, &schedule->tasks)
        free(task);
    word_map_free(&schedule->tasks);
    word_map_free(&schedule->on_cpu);
    vector_free(&schedule->sources);
    vector_free(&schedule->waits.all);
    free(schedule);
}

static struct source source_of_tracepoint(const struct tracepoints *tracepoints, uint64_t id)
{
    static const struct {
        const char *name;
        enum meaning meaning;
    } known[] = {
        {"sched:sched_switch", TELLS_SWITCH},        {"sched:sched_waking", TELLS_WAKE},
        {"sched:sched_wakeup", TELLS_WAKE},          {"sched:sched_wakeup_new", TELLS_WAKE},
        {"sched:sched_migrate_task", TELLS_MIGRATE},
    };
    struct source source = {0};
    char *name = tracepoint_name(tracepoints, id);
    for (size_t i = 0; name && i < COUNT_OF(known); i++) {
        if (strcmp(name, known[i].name) == 0)
            source.meaning = known[i].meaning;
    }
    free(name);
    bool is_switch = source.meaning == TELLS_SWITCH;
    source.current = tracepoint_field(tracepoints, id, "common_pid");
    source.subject = tracepoint_field(tracepoints, id, is_switch ? "prev_pid" : "pid");
    source.subject_name = tracepoint_field(tracepoints, id, is_switch ? "prev_comm" : "comm");
    source.state = tracepoint_field(tracepoints, id, "prev_state");
    source.next = tracepoint_field(tracepoints, id, "next_pid");
    source.next_name = tracepoint_field(tracepoints, id, "next_comm");
    return source;
}

static void schedule_add_event(void *state, size_t event)
{
    struct schedule *schedule = state;
    const struct sample_merger *merger = schedule->merger;
    const struct perf_file_event *added = &merger->header.events.items[event];
    const struct perf_event_attr *attributes = &added->attributes;
    struct source source = {0};
    if (attributes->type == PERF_TYPE_TRACEPOINT && merger->tracepoints)
        source = source_of_tracepoint(merger->tracepoints, attributes->config);
    else if (strcmp(added->name, PERF_BLOCKED_STACK_EVENT) == 0)
        source.meaning = TELLS_BLOCKED_STACK;
    else if (strcmp(added->name, PERF_WAIT_STACK_EVENT) == 0)
        source.meaning = TELLS_CHOSEN_WAIT;
    else if (attributes->type == PERF_TYPE_SOFTWARE &&
             attributes->config == PERF_COUNT_SW_CONTEXT_SWITCHES)
        source.meaning = TELLS_SWITCH_STACK;
    /* Every tenth switch, say, makes no schedule. */
    if (source.meaning != TELLS_BLOCKED_STACK &&
        (attributes->freq || attributes->sample_period > 1))
        source.meaning = TELLS_NOTHING;
    schedule->follows_tasks |= attributes->inherit;
    schedule->has_switch_records |= attributes->context_switch;
    schedule->has_chosen_waits |= source.meaning == TELLS_CHOSEN_WAIT;
    schedule->has_switch_stacks |= schedule->has_chosen_waits || source.meaning == TELLS_SWITCH ||
                                   source.meaning == TELLS_SWITCH_STACK;
    vector_push(&schedule->sources, source);
}

/* NULL for the idle task, and for a thread that has no number any more. */
static struct task *get_task(struct schedule *schedule, uint32_t id)
{
    if (id == 0 || id == UINT32_MAX)
        return NULL;
    struct task *task = pointer_map_get(&schedule->tasks, id);
    if (!task) {
        task = allocate(1, sizeof *task);
        task->id = id;
        task->clock.counted = schedule->merger->scheduled;
        pointer_map_put(&schedule->tasks, id, task);
    }
    return task;
}

static struct task *task_in_fields(struct schedule *schedule, struct raw_field id,
                                   struct raw_field name, struct cursor raw)
{
    struct task *task = get_task(schedule, (uint32_t)raw_field_number(id, raw));
    struct cursor text = raw_field_bytes(name, raw);
    if (task && !task->thread)
        cursor_copy_sized(&text, task->name, COMM_SIZE, text.size);
    return task;
}

static uint32_t thread_of(struct schedule *schedule, struct task *task)
{
    if (task->thread)
        return task->thread;
    struct profile *profile = schedule->merger->profile;
    struct thread *thread = pointer_map_get(&schedule->merger->machine.threads, task->id);
    if (thread && !schedule->is_in_namespace)
        return task->thread = sample_merger_thread(schedule->merger, thread);
    uint32_t name = profile_intern(profile, task->name);
    uint32_t process = (uint32_t)profile->processes.count;
    vector_push(&profile->processes, (struct profile_process){.pid = task->id, .name = name});
    vector_push(&profile->threads,
                (struct profile_thread){.process = process, .tid = task->id, .name = name});
    return task->thread = (uint32_t)profile->threads.count - 1;
}

static void end_wait(struct schedule *schedule, struct task *task, uint64_t time, uint64_t length)
{
    struct profile_sample wait = task->wait;
    task->wait.stack = 0;
    if (!length)
        return;
    wait.thread = thread_of(schedule, task);
    waits_add(&schedule->waits, wait, time, length);
}

static void enter(struct schedule *schedule, struct task *task, uint64_t time)
{
    uint64_t length = task_clock_enter(&task->clock, time);
    bool is_listed = length && (task->wait.stack || !schedule->has_chosen_waits);
    end_wait(schedule, task, time, is_listed ? length : 0);
    task->ended_at = time;
    task->ended_length = length;
    task->ended_place = is_listed ? schedule->waits.all.count : 0;
}

/* The sample comes just before or just after the record of the thread's return. A wait whose stack
 * was read from outside is listed already, with its own length, and only gains the kernel's frames.
 */
static void take_chosen_wait(struct schedule *schedule, struct task *task,
                             const struct profile_sample *sample)
{
    if (task->clock.state == TASK_BLOCKED)
        enter(schedule, task, sample->time);
    if (task->ended_place) {
        waits_set_stack(&schedule->waits, task->ended_place - 1, sample);
    } else if (task->ended_length) {
        task->wait = *sample;
        end_wait(schedule, task, task->ended_at, task->ended_length);
        schedule->waits.all.items[schedule->waits.all.count - 1].period =
            task->ended_length * sample->period / PERF_ONE_WAIT;
    }
    task->ended_length = task->ended_place = 0;
}

/* The task is freed, but stays in the map. */
static void close_task(struct schedule *schedule, struct task *task, uint64_t time)
{
    end_wait(schedule, task, time, task_clock_stop(&task->clock, time));
    struct profile_schedule totals = task->clock.totals;
    if (totals.running || totals.waiting || totals.blocked) {
        totals.thread = thread_of(schedule, task);
        vector_push(&schedule->merger->profile->schedules, totals);
    }
    free(task);
}

static void end_task(struct schedule *schedule, struct task *task, uint64_t time)
{
    word_map_remove(&schedule->tasks, task->id);
    close_task(schedule, task, time);
}

/* Switches were lost, so it is not known when it left the CPU, or how often it came back. */
static void forget_run(struct task *task)
{
    if (task && task->clock.state == TASK_RUNNING)
        task_clock_forget(&task->clock);
}

static void take_switch(struct schedule *schedule, const struct source *source,
                        const struct perf_record *record, const struct profile_sample *sample)
{
    struct cursor raw = record->sample.raw;
    struct task *task = task_in_fields(schedule, source->subject, source->subject_name, raw);
    uint64_t expected = word_map_get(&schedule->on_cpu, record->cpu);
    if (!schedule->switches++)
        schedule->first_switch = record->time;
    if (expected && expected - 1 != (task ? task->id : 0)) {
        schedule->gaps++;
        forget_run(pointer_map_get(&schedule->tasks, expected - 1));
        forget_run(task);
    }
    if (task) {
        uint64_t state = raw_field_number(source->state, raw);
        if (!expected) /* it has had this CPU from the start */
            task_clock_enter(&task->clock, LARGER(schedule->first_switch, task->clock.since));
        task_clock_leave(&task->clock, record->time, state & STATES_OF_WAITING);
        task->wait = *sample;
        if (state & STATES_OF_DEATH)
            end_task(schedule, task, record->time);
    }
    struct task *next = task_in_fields(schedule, source->next, source->next_name, raw);
    word_map_put(&schedule->on_cpu, record->cpu, (next ? next->id : 0) + UINT64_C(1));
    if (next)
        enter(schedule, next, record->time);
}

/* Returns the task that the sample was taken in, if that can be told. */
static struct task *identify(struct schedule *schedule, const struct source *source,
                             const struct perf_record *record, const struct profile_sample *sample)
{
    if (record->tid == UINT32_MAX)
        return NULL;
    uint32_t id = (uint32_t)raw_field_number(source->current, record->sample.raw);
    schedule->is_in_namespace |= id && id != record->tid;
    struct task *task = get_task(schedule, schedule->has_switch_records ? record->tid : id);
    if (task && record->tid)
        task->thread = sample->thread;
    return task;
}

static void schedule_take_sample(void *state, const struct perf_record *record,
                                 const struct profile_sample *sample)
{
    struct schedule *schedule = state;
    const struct source *source = &schedule->sources.items[record->event];
    if (source->meaning == TELLS_NOTHING)
        return;
    struct task *task = identify(schedule, source, record, sample);
    if (source->meaning == TELLS_WAKE || source->meaning == TELLS_MIGRATE) {
        if (schedule->has_switch_records && schedule->is_in_namespace)
            return;
        task = task_in_fields(schedule, source->subject, source->subject_name, record->sample.raw);
        if (task && source->meaning == TELLS_WAKE)
            task_clock_wake(&task->clock, record->time);
        else if (task)
            task_clock_migrate(&task->clock, record->time);
    } else if (source->meaning == TELLS_SWITCH && !schedule->has_switch_records) {
        take_switch(schedule, source, record, sample);
    } else if (task && source->meaning == TELLS_CHOSEN_WAIT && record->sample.period) {
        take_chosen_wait(schedule, task, sample);
    } else if (task) {
        if (source->meaning != TELLS_BLOCKED_STACK || !task->wait.stack ||
            !schedule->has_chosen_waits)
            task->wait = *sample;
        if (source->meaning == TELLS_BLOCKED_STACK && task->clock.state == TASK_UNSEEN)
            task_clock_leave(&task->clock, record->time, true);
    }
}

static void forget(struct task *task)
{
    task_clock_forget(&task->clock);
    task->wait.stack = 0;
    task->ended_length = task->ended_place = 0;
}

/* Any thread may have run unseen. Its last switch before the loss and its first one after would
 * make one long wait, or one long latency, that never was. */
static void take_loss(struct schedule *schedule, const struct perf_record *record)
{
    if (schedule->has_switch_records && schedule->merger->header.own_version &&
        !(record->misc & PERF_OWN_LOST_SWITCHES))
        return;
    schedule->has_lost_switches = true;
    pointer_map_each (struct task, task, &schedule->tasks)
        forget(task);
}

static void schedule_take_record(void *state, const struct perf_record *record)
{
    struct schedule *schedule = state;
    if (record->type == PERF_RECORD_LOST)
        take_loss(schedule, record);
    if (!schedule->has_switch_records)
        return;
    struct task *task = pointer_map_get(&schedule->tasks, record->tid);
    if (record->type == PERF_RECORD_EXIT && task) {
        /* It runs to exit, so otherwise switches were lost, which the kernel tells only later. */
        if (task->clock.state != TASK_RUNNING)
            forget(task);
        end_task(schedule, task, record->time);
    }
    if (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_SWITCH_CPU_WIDE)
        return;
    struct thread *thread =
        machine_thread_at(&schedule->merger->machine, record->pid, record->tid, record->time);
    if (thread->exited || !(task = get_task(schedule, record->tid)))
        return;
    task->thread = sample_merger_thread(schedule->merger, thread);
    if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
        task_clock_leave(&task->clock, record->time,
                         !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT));
    else
        enter(schedule, task, record->time);
}

/* The tracepoint in one process shows its threads leaving, but coming back only by chance. Stock
 * perf's attributes are the same for a process and the machine, so there the gaps have to tell. */
static bool shows_returns(const struct schedule *schedule)
{
    if (!schedule->switches)
        return false;
    if (schedule->merger->header.own_version)
        return !schedule->follows_tasks;
    return schedule->has_lost_switches ? schedule->gaps * 2 < schedule->switches
                                       : schedule->gaps * 10 < schedule->switches;
}

static void schedule_finish(void *state)
{
    struct schedule *schedule = state;
    struct profile *profile = schedule->merger->profile;
    if (!schedule->has_switch_records && !shows_returns(schedule)) {
        profile->schedules.count = 0;
        return;
    }
    pointer_map_each (struct task, task, &schedule->tasks)
        close_task(schedule, task, profile->summary.end_time);
    word_map_free(&schedule->tasks);
    if (!schedule->has_switch_stacks)
        waits_explain_missing_stacks(&schedule->waits);
    if (schedule->has_lost_switches)
        warn_to(&schedule->merger->warnings,
                "context switches were lost, so the waits that were open at those moments are left "
                "out, and others may be off; raise --buffer-size, or use --realtime");
    waits_add_to_profile(&schedule->waits);
}

const struct join schedule_join = {
    .create = create,
    .add_event = schedule_add_event,
    .take_sample = schedule_take_sample,
    .take_record = schedule_take_record,
    .end_recording = schedule_finish,
    .destroy = schedule_free,
};
