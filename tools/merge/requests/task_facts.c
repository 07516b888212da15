#include "tools/merge/requests/task_facts.h"

static struct async_task *task_at(const struct fact_replay *replay, uint32_t number)
{
    return &replay->graph->tasks.items[number];
}

static uint32_t add_task(struct fact_replay *replay, uint32_t id)
{
    uint32_t number = (uint32_t)replay->graph->tasks.count;
    vector_push(&replay->graph->tasks, (struct async_task){0});
    word_map_put(&replay->tasks, id, number);
    return number;
}

/* Also for one that was created unseen. */
static uint32_t task_with_id(struct fact_replay *replay, uint32_t id)
{
    uint32_t number = (uint32_t)word_map_get(&replay->tasks, id);
    return number || !id ? number : add_task(replay, id);
}

/* An async method gets its task only when it first waits, which is after those that it called. */
static void adopt_orphans(struct fact_replay *replay, uint32_t number)
{
    uint64_t key = word_of_pair(current_run(replay)->serial, task_at(replay, number)->method);
    uint32_t orphan = (uint32_t)word_map_get(&replay->orphans, key);
    if (orphan)
        word_map_remove(&replay->orphans, key);
    for (; orphan; orphan = task_at(replay, orphan)->next_orphan)
        task_at(replay, orphan)->starter = number;
}

static void note_caller(struct fact_replay *replay, uint32_t number, uint32_t caller)
{
    struct async_task *task = task_at(replay, number);
    const struct run *run = current_run(replay);
    bool stack_was_read = task->kind != TASK_METHOD || task->method;
    if (caller && caller != task->method) { /* recursive calls cannot be told from siblings */
        uint64_t key = word_of_pair(run->serial, caller);
        task->next_orphan = (uint32_t)word_map_get(&replay->orphans, key);
        word_map_put(&replay->orphans, key, number);
    } else if (!caller && stack_was_read) {
        task->starter = task_at(replay, run->task)->kind == TASK_DELEGATE ? run->task : 0;
        task->is_outermost = !run->task;
    }
}

static void suspend(struct fact_replay *replay, uint32_t number, uint32_t awaited)
{
    struct async_task *task = task_at(replay, number);
    if (!task->is_listed)
        vector_push(&replay->suspended, number);
    task->is_listed = true;
    task->suspended = replay->time;
    task->ready = 0;
    task->awaited = awaited;
    task->thread = replay->thread_number;
    /* The creation of the request loop has just taken the thread out of its request. */
    if (task->kind != TASK_REQUEST_LOOP || replay->thread->just_created != number)
        task->request = current_request(replay);
}

static void link_to_awaiter(struct fact_replay *replay, uint32_t number, uint32_t awaiter)
{
    struct async_task *task = task_at(replay, number);
    if (!number || number == awaiter || task->awaiter)
        return;
    task->awaiter = awaiter;
    task->awaited_since = replay->time;
}

static uint32_t on_created(struct fact_replay *replay, struct cursor data)
{
    struct created_task created;
    cursor_copy(&data, &created, sizeof created);
    const char *name = cursor_string(&data);
    if (data.failed || !created.id || created.kind > TASK_REQUEST_LOOP)
        return 0;
    uint32_t number = add_task(replay, created.id);
    struct replayed_thread *thread = replay->thread;
    *task_at(replay, number) = (struct async_task){
        .created = replay->time,
        .name = profile_intern(replay->graph->profile, name),
        .kind = (uint8_t)created.kind,
        .serves_requests = created.kind == TASK_REQUEST_LOOP,
        .method = created.method,
        .request = current_request(replay),
    };
    if (*name) {
        adopt_orphans(replay, number);
        suspend(replay, number, 0);
    }
    if (created.kind == TASK_UNWRAP && thread->last_delegate) {
        link_to_awaiter(replay, thread->last_delegate, number);
        note_caller(replay, number, thread->caller_of_delegate);
    } else if (*name || created.kind == TASK_DELEGATE) {
        note_caller(replay, number, created.caller);
    }
    thread->last_delegate = created.kind == TASK_DELEGATE ? number : 0;
    thread->caller_of_delegate = created.caller;
    if (created.kind == TASK_REQUEST_LOOP)
        current_run(replay)->request = 0;
    return number;
}

static void end_wait(struct fact_replay *replay, uint32_t number, uint64_t end, bool is_cut)
{
    struct async_task *task = task_at(replay, number);
    uint64_t start = task->suspended;
    task->suspended = 0;
    if (!start || start < replay->last_loss)
        return;
    if (task->is_iterator) /* at a `yield return` it waits for nothing */
        start = LARGER(start, task_at(replay, task->awaiter)->suspended);
    uint64_t ready = task->awaited ? task_at(replay, task->awaited)->ended : task->ready;
    if (start < end)
        vector_push(&replay->graph->waits,
                    (struct task_wait){start, ready ? SMALLER(LARGER(ready, start), end) : end, end,
                                       number, task->awaited, task->request, task->thread,
                                       .is_cut = is_cut});
}

/* No event tells of an await of an async iterator. It shows when the iterator, which this task
 * started, resumes it from within. */
static void notice_iterator(struct fact_replay *replay, uint32_t number)
{
    uint32_t inner = current_run(replay)->task;
    struct async_task *iterator = task_at(replay, inner);
    if (task_at(replay, number)->awaited || iterator->starter != number || !iterator->name ||
        (iterator->awaiter && iterator->awaiter != number))
        return;
    task_at(replay, number)->awaited = inner;
    iterator->awaiter = number;
    iterator->is_iterator = true;
}

static void on_runs(struct fact_replay *replay, uint32_t number)
{
    notice_iterator(replay, number);
    end_wait(replay, number, replay->time, false);
    struct async_task *task = task_at(replay, number);
    task->has_run = true;
    vector_push(&replay->thread->runs,
                (struct run){number, task->request, ++task->resumptions, ++replay->serials});
}

/* The task may be running on another thread already. */
static void on_stops_running(struct fact_replay *replay)
{
    const struct run *run = current_run(replay);
    const struct async_task *task = task_at(replay, run->task);
    if (!run->task)
        return;
    adopt_orphans(replay, run->task);
    if (!task->ended && !task->suspended && task->resumptions == run->resumption &&
        task->kind != TASK_DELEGATE)
        suspend(replay, run->task, 0);
    replay->thread->runs.count--;
}

static void on_ends(struct fact_replay *replay, uint32_t number)
{
    struct async_task *task = task_at(replay, number);
    task->ended = task->ended ? task->ended : replay->time;
    task->suspended = 0;
}

static void make_ready(struct fact_replay *replay, uint32_t number)
{
    suspend(replay, number, 0);
    task_at(replay, number)->ready = replay->time;
}

static void on_waiter_queued(struct fact_replay *replay, uint32_t number)
{
    uint32_t created = replay->thread->just_created;
    uint32_t yielding = task_at(replay, created)->name ? created : current_run(replay)->task;
    if (!task_at(replay, number)->ended && yielding &&
        task_at(replay, yielding)->kind != TASK_DELEGATE)
        make_ready(replay, yielding);
}

static void on_queued(struct fact_replay *replay, uint32_t number)
{
    struct async_task *task = task_at(replay, number);
    uint32_t request = task->request; /* a continuation is queued by whoever ends its antecedent */
    make_ready(replay, number);
    task->request = task->created ? request : task->request;
    task->created = task->created ? replay->time : 0;
}

static void on_blocks(struct fact_replay *replay, uint32_t number)
{
    task_at(replay, number)->is_outermost = true;
    replay->thread->blocked_on = number;
    vector_push(&replay->graph->threads.items[replay->thread_number].blocks,
                (struct block){replay->time, replay->time, current_request(replay)});
}

static void take_fact_of(struct fact_replay *replay, enum request_fact type, uint32_t number,
                         uint32_t other)
{
    switch (type) {
    case FACT_TASK_QUEUED: on_queued(replay, number); break;
    case FACT_TASK_RUNS: on_runs(replay, number); break;
    case FACT_TASK_AWAITED:
        link_to_awaiter(replay, number, other);
        if (other) {
            adopt_orphans(replay, other);
            suspend(replay, other, number);
        }
        break;
    case FACT_TASK_JOINED: link_to_awaiter(replay, number, other); break;
    case FACT_TASK_BLOCKS_THREAD: on_blocks(replay, number); break;
    case FACT_TASK_ENDS:
    case FACT_TASK_WAKES_WAITERS: on_ends(replay, number); break;
    default: break;
    }
}

void task_facts_take(struct fact_replay *replay, enum request_fact type, struct cursor data)
{
    if (type == FACT_TASK_CREATED) {
        replay->thread->just_created = 0;
        replay->thread->just_created = on_created(replay, data);
        return;
    }
    uint32_t number = task_with_id(replay, cursor_u32(&data));
    uint32_t other = task_with_id(replay, cursor_u32(&data));
    if (type == FACT_TASK_STOPS_RUNNING)
        on_stops_running(replay);
    else if (type == FACT_WAITER_QUEUED)
        on_waiter_queued(replay, number);
    else if (number)
        take_fact_of(replay, type, number, other);
    replay->thread->just_created = 0;
}

void task_facts_end_waits(struct fact_replay *replay, uint64_t time, bool are_cut)
{
    vector_each (number, &replay->suspended) {
        struct async_task *task = task_at(replay, *number);
        const struct async_task *awaited = task_at(replay, task->awaited);
        /* A combination tells of its tasks only as they end, and those have waits of their own. */
        bool is_unclear = awaited->kind == TASK_COMBINATION || awaited->kind == TASK_UNWRAP ||
                          (task->is_iterator && !task->awaited);
        if (!is_unclear)
            end_wait(replay, *number, time, are_cut);
        task->suspended = 0;
        task->is_listed = false;
    }
    replay->suspended.count = 0;
}
