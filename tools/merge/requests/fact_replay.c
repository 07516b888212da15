#include "tools/merge/requests/fact_replay.h"

#include "tools/merge/requests/task_facts.h"

void facts_add(struct process_facts *facts, uint64_t time, uint32_t thread, unsigned type,
               struct cursor data)
{
    size_t size = SMALLER(cursor_left(&data), UINT16_MAX);
    vector_push(&facts->list, (struct stored_fact){time, facts->data.count, thread, (uint16_t)type,
                                                   (uint16_t)size});
    if (size)
        vector_append(&facts->data, cursor_take(&data, size), size);
    else
        vector_push(&facts->data, 0);
}

static int compare_facts(const void *left, const void *right)
{
    const struct stored_fact *a = left;
    const struct stored_fact *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

static uint32_t read_string(struct fact_replay *replay, struct cursor *data)
{
    return profile_intern(replay->graph->profile, cursor_string(data));
}

static void note_server(struct fact_replay *replay)
{
    uint32_t task = current_run(replay)->task;
    replay->graph->tasks.items[task].serves_requests = task != 0;
}

static void on_begins(struct fact_replay *replay, struct cursor data)
{
    struct served_request request = {
        .row = {.start = replay->time, .thread = replay->thread_number}};
    request.trace_id = read_string(replay, &data);
    request.span_id = read_string(replay, &data);
    request.request_class = cursor_u16(&data);
    note_server(replay);
    current_run(replay)->request = (uint32_t)replay->graph->requests.count;
    current_run(replay)->serial = ++replay->serials;
    vector_push(&replay->graph->requests, request);
}

static void on_endpoint(struct fact_replay *replay, struct cursor data, bool is_match)
{
    uint64_t key = cursor_u64(&data);
    uint32_t name = read_string(replay, &data);
    if (name)
        word_map_put(&replay->graph->endpoint_names, key, name);
    struct served_request *request = &replay->graph->requests.items[current_request(replay)];
    /* A page for errors is matched after the endpoint that has failed. */
    if (is_match && current_request(replay) && !request->was_matched) {
        request->was_matched = true;
        request->endpoint = key;
    }
}

/* The tasks of a request end one within the other, and the last resumes the server's loop. */
static void note_unseen_request(struct fact_replay *replay)
{
    vector_each (run, &replay->thread->runs) {
        struct async_task *task = &replay->graph->tasks.items[run->task];
        task->is_of_unseen_request |=
            task->ended && !task->serves_requests && !request_if_live(replay, run->request);
    }
}

static void on_ends(struct fact_replay *replay, struct cursor data)
{
    const unsigned server_error = 500;
    uint32_t number = current_request(replay);
    note_server(replay);
    if (!number) {
        note_unseen_request(replay);
        return;
    }
    struct profile_request *row = &replay->graph->requests.items[number].row;
    row->duration = LARGER(replay->time - row->start, 1);
    row->status = (uint16_t)cursor_u32(&data);
    row->has_failed |= cursor_u32(&data) || row->status >= server_error;
}

/* A thread that waits for a task does nothing else until that ends or the wait times out. */
static void end_block(struct fact_replay *replay)
{
    if (!replay->thread->blocked_on)
        return;
    struct thread_history *history = &replay->graph->threads.items[replay->thread_number];
    struct block *block = &history->blocks.items[history->blocks.count - 1];
    uint64_t ended = replay->graph->tasks.items[replay->thread->blocked_on].ended;
    block->end = LARGER(block->start, ended ? SMALLER(ended, replay->time) : replay->time);
    replay->thread->blocked_on = 0;
}

static void enter_thread(struct fact_replay *replay, uint32_t number)
{
    replay->thread_number = number;
    replay->thread = &replay->threads[number];
    if (!replay->thread->runs.count)
        vector_push(&replay->thread->runs, (struct run){.serial = ++replay->serials});
    end_block(replay);
}

static void note_moment(struct fact_replay *replay)
{
    struct thread_history *history = &replay->graph->threads.items[replay->thread_number];
    struct moment now = {replay->time, current_run(replay)->task, current_request(replay)};
    size_t count = history->moments.count;
    struct moment last = count ? history->moments.items[count - 1] : (struct moment){0};
    if (now.task != last.task || now.request != last.request)
        vector_push(&history->moments, now);
}

static void forget_threads(struct fact_replay *replay, uint32_t only)
{
    size_t end = only ? only + (size_t)1 : replay->graph->threads.count;
    for (uint32_t i = only; i < end; i++) {
        if (!replay->threads[i].runs.count)
            continue;
        replay->threads[i].runs.count = 0;
        enter_thread(replay, i);
        note_moment(replay);
    }
}

static void begin_rest(struct fact_replay *replay, struct watch_cycles *cycles, uint64_t burst)
{
    struct task_graph *graph = replay->graph;
    watch_cycles_pause(cycles, replay->time, burst);
    if (replay->time >= graph->profile->summary.end_time) {
        task_facts_end_waits(replay, graph->profile->summary.end_time, false);
    } else {
        task_facts_end_waits(replay, replay->time, true);
        for (size_t i = replay->first_uncut_request; i < graph->requests.count; i++)
            graph->requests.items[i].cut = request_if_live(replay, (uint32_t)i) ? replay->time : 0;
    }
    replay->first_uncut_request = graph->requests.count;
    replay->last_loss = replay->time;
    forget_threads(replay, 0);
}

/* False unless it is of a rest. What comes while the sessions are switched is not whole. */
static bool take_fact_of_rest(struct fact_replay *replay, const struct stored_fact *fact,
                              struct cursor data)
{
    struct watch_cycles *cycles = task_graph_cycles(replay->graph, fact->thread);
    switch (fact->type) {
    case FACT_WATCH_PAUSES: begin_rest(replay, cycles, cursor_u64(&data)); return true;
    case FACT_WATCH_RESTS:
        watch_cycles_count_unseen(cycles, &replay->graph->profile->summary, fact->time, data);
        return true;
    case FACT_WATCH_BEGINS: watch_cycles_resume(cycles, fact->time); return false;
    case FACT_ENDPOINT_NAMED: return false;
    default: return watch_cycles_are_resting(cycles);
    }
}

static void take_fact(struct fact_replay *replay, const struct stored_fact *fact,
                      struct cursor data)
{
    const struct profile_summary *summary = &replay->graph->profile->summary;
    replay->time = fact->time;
    if (take_fact_of_rest(replay, fact, data))
        return;
    if (fact->type == FACT_LOSS || fact->type == FACT_WATCH_BEGINS) {
        replay->graph->losses += fact->type == FACT_LOSS && fact->time >= summary->start_time &&
                                 fact->time < summary->end_time;
        /* What has begun by the end of the profile is still wanted. */
        replay->last_loss = fact->time < summary->end_time ? fact->time : replay->last_loss;
        forget_threads(replay, fact->type == FACT_LOSS ? fact->thread : 0);
        return;
    }
    enter_thread(replay, fact->thread);
    switch (fact->type) {
    case FACT_REQUEST_BEGINS: on_begins(replay, data); break;
    case FACT_REQUEST_MATCHED: on_endpoint(replay, data, true); break;
    case FACT_ENDPOINT_NAMED: on_endpoint(replay, data, false); break;
    case FACT_REQUEST_ENDS: on_ends(replay, data); break;
    case FACT_REQUEST_FAILS:
        replay->graph->requests.items[current_request(replay)].row.has_failed = true;
        break;
    default: task_facts_take(replay, fact->type, data);
    }
    note_moment(replay);
}

void facts_replay(struct process_facts *facts, struct task_graph *graph)
{
    struct fact_replay replay = {graph,
                                 .threads = allocate(graph->threads.count, sizeof *replay.threads)};
    replay.first_uncut_request = graph->requests.count;
    vector_sort(&facts->list, compare_facts);
    vector_each (fact, &facts->list)
        take_fact(&replay, fact, cursor_over(facts->data.items + fact->offset, fact->size));
    task_facts_end_waits(&replay, graph->profile->summary.end_time, false);
    replay.time = LARGER(replay.time, graph->profile->summary.end_time);
    forget_threads(&replay, 0);
    for (size_t i = 0; i < graph->threads.count; i++)
        vector_free(&replay.threads[i].runs);
    free(replay.threads);
    vector_free(&replay.suspended);
    word_map_free(&replay.tasks);
    word_map_free(&replay.orphans);
    vector_free(&facts->list);
    vector_free(&facts->data);
}
