/* Ids and payloads are those of TplEventSource.cs. */
#include "coreclr-plugin/task_events.h"

#include "agent/events/emit.h"
#include "common/basics.h"
#include "common/dotnet/task_frames.h"
#include "common/request_facts.h"
#include "common/utf16.h"
#include "coreclr-plugin/async_callers.h"
#include "coreclr-plugin/lasting_names.h"

#include <sys/prctl.h>

#define ASYNC_PREFIX "Async: "

enum event_id {
    EVENT_SCHEDULED = 7,
    EVENT_WAIT_BEGIN = 10,
    EVENT_CONTINUATION_SCHEDULED = 12,
    EVENT_OPERATION_BEGIN = 14,
    EVENT_OPERATION_END = 15,
    EVENT_RELATION = 16,
    EVENT_WORK_BEGIN = 17,
    EVENT_WORK_END = 18,
};

enum {
    WAIT_IS_SYNCHRONOUS = 1,
    RELATION_JOIN = 1,
    RELATION_CHOICE = 2,
    WORK_NOTIFICATION = 0,
    WORK_EXECUTION = 2,
};

/* The task that is telling its waiters of its end. A relation names only the waiter. */
static _Thread_local uint32_t notifying;
static _Thread_local uint32_t last_ended;

static void log_task(enum request_fact type, uint32_t task, uint32_t other)
{
    const uint32_t ids[] = {task, other};
    jitagent_fact(type, ids, sizeof ids);
}

static enum task_kind kind_of(const char *operation)
{
    if (starts_with(operation, ASYNC_PREFIX))
        return TASK_METHOD;
    if (starts_with(operation, "Task: ") || starts_with(operation, "Task.ContinueWith: "))
        return TASK_DELEGATE;
    if (starts_with(operation, "Task.When"))
        return TASK_COMBINATION;
    return strcmp(operation, "Task.Unwrap") == 0 ? TASK_UNWRAP : TASK_PROMISE;
}

/* Kestrel's. With HTTP/2 no task runs round a request's start, so the first wait of this method
 * is all that tells when the thread leaves the request. */
static bool is_request_loop(const char *state_machine, const char *name)
{
    return starts_with(state_machine, "<ProcessRequests>d") && task_frame_is_of_the_server(name);
}

static void on_created(uint32_t id, struct cursor payload)
{
    struct {
        struct created_task task;
        char name[800];
    } fact;
    char buffer[256];
    struct text operation = text_over(buffer, sizeof buffer);
    struct text name = text_over(fact.name, sizeof fact.name);
    text_add_utf16(&operation, &payload);
    enum task_kind kind = kind_of(operation.data);
    struct async_method found[2] = {0};
    async_callers_find(found, kind == TASK_METHOD ? 2 : kind == TASK_DELEGATE ? 1 : 0);
    fact.task = (struct created_task){id, kind, 0, found[0].name_hash};
    if (kind == TASK_METHOD) {
        const char *state_machine = operation.data + strlen(ASYNC_PREFIX);
        bool is_found = found[0].class_hash == (uint32_t)key_of_text(state_machine);
        text_add(&name, is_found ? found[0].name : state_machine);
        text_add(&name, is_found ? "" : " [async]");
        fact.task = (struct created_task){
            id, is_request_loop(state_machine, name.data) ? TASK_REQUEST_LOOP : kind,
            is_found ? found[0].name_hash : 0, is_found ? found[1].name_hash : 0};
    }
    jitagent_fact(FACT_TASK_CREATED, &fact, sizeof fact.task + name.length + 1);
}

static bool is_pool_thread(void)
{
    char name[16] = "";
    return prctl(PR_GET_NAME, name) == 0 && strcmp(name, ".NET TP Worker") == 0;
}

static void on_wait(struct cursor payload)
{
    cursor_take(&payload, 8); /* the scheduler and the current task */
    uint32_t awaited = cursor_u32(&payload);
    if (cursor_u32(&payload) != WAIT_IS_SYNCHRONOUS) {
        log_task(FACT_TASK_AWAITED, awaited, cursor_u32(&payload));
        return;
    }
    if (is_pool_thread() && emit_admit(JITAGENT_EVENT_TASK_WAIT))
        emit_with_stack(EVENT_OF(JITAGENT_EVENT_TASK_WAIT, number_field("task", awaited)));
    log_task(FACT_TASK_BLOCKS_THREAD, awaited, 0);
}

static void on_work(uint32_t task, uint32_t work)
{
    notifying = work == WORK_NOTIFICATION ? task : 0;
    if (work == WORK_EXECUTION)
        log_task(FACT_TASK_RUNS, task, 0);
    else if (work == WORK_NOTIFICATION && task != last_ended) /* most promises end silently */
        log_task(FACT_TASK_WAKES_WAITERS, task, 0);
}

void task_events_take(uint32_t id, struct cursor payload)
{
    struct cursor rest = payload;
    uint32_t first = cursor_u32(&rest);
    struct cursor after_first = rest;
    uint32_t second = cursor_u32(&rest);
    switch (id) {
    case EVENT_SCHEDULED: log_task(FACT_TASK_QUEUED, cursor_u32(&rest), 0); break;
    case EVENT_WAIT_BEGIN: on_wait(payload); break;
    case EVENT_CONTINUATION_SCHEDULED: log_task(FACT_WAITER_QUEUED, second, 0); break;
    case EVENT_OPERATION_BEGIN:
        notifying = 0;
        on_created(first, after_first);
        break;
    case EVENT_OPERATION_END:
        last_ended = first;
        log_task(FACT_TASK_ENDS, first, 0);
        break;
    case EVENT_RELATION:
        if (notifying && (second == RELATION_JOIN || second == RELATION_CHOICE))
            log_task(FACT_TASK_JOINED, notifying, first);
        break;
    case EVENT_WORK_BEGIN: on_work(first, second); break;
    case EVENT_WORK_END:
        notifying = 0;
        if (first == WORK_EXECUTION)
            log_task(FACT_TASK_STOPS_RUNNING, 0, 0);
        break;
    default: break;
    }
}
