#include "tools/merge/requests/logical_stacks.h"

#include "common/dotnet/task_frames.h"
#include "tools/formats/stack_end.h"

/* .NET 8 does not tell a plugin the type arguments of code that instantiations share. */
static uint64_t hash_without_type_arguments(const char *name)
{
    uint64_t hash = 0;
    for (int depth = 0; *name; name++) {
        depth += *name == '<';
        hash = depth ? hash : hash_word(hash + (uint8_t)*name);
        depth -= *name == '>';
    }
    return hash;
}

static void note_async_code(struct logical_stacks *stacks, uint32_t number)
{
    const struct profile *profile = stacks->graph->profile;
    const char *name = profile_string(profile, profile->codes.items[number].name);
    word_map_put(&stacks->codes, profile->codes.items[number].name, number);
    if (strstr(name, "System.__Canon"))
        word_map_put(&stacks->shared_codes, hash_without_type_arguments(name), number);
}

void logical_stacks_init(struct logical_stacks *stacks, const struct task_graph *graph)
{
    const struct profile *profile = graph->profile;
    *stacks = (struct logical_stacks){.graph = graph};
    vector_each (code, &profile->codes) {
        enum frame_role role = task_frame_role(profile_string(profile, code->name));
        if (role == FRAME_IS_ASYNC_METHOD)
            note_async_code(stacks, (uint32_t)stacks->roles.count);
        vector_push(&stacks->roles, (uint8_t)(code->kind == CODE_STUB ? FRAME_IS_PLUMBING : role));
    }
}

void logical_stacks_free(struct logical_stacks *stacks)
{
    word_map_free(&stacks->frames);
    word_map_free(&stacks->codes);
    word_map_free(&stacks->shared_codes);
    vector_free(&stacks->roles);
    vector_free(&stacks->thread);
    vector_free(&stacks->path);
}

/* A method that awaits is at no instruction, so its frame is only a name in a module. */
static uint32_t frame_named(struct logical_stacks *stacks, uint32_t name)
{
    struct profile *profile = stacks->graph->profile;
    uint32_t frame = (uint32_t)word_map_get(&stacks->frames, name);
    if (frame)
        return frame;
    const char *text = profile_string(profile, name);
    uint64_t sampled = word_map_get(&stacks->codes, name);
    if (!sampled && !strchr(text, '<'))
        sampled = word_map_get(&stacks->shared_codes, hash_without_type_arguments(text));
    frame = profile_add_bare_frame(profile, sampled ? profile->codes.items[sampled].name : name);
    struct profile_code *code = &profile->codes.items[profile->frames.items[frame].code];
    code->module = profile->codes.items[sampled].module;
    code->flags = CODE_IS_MANAGED;
    word_map_put(&stacks->frames, name, frame);
    return frame;
}

/* Until a task is awaited it stands under its starter. A request's chain ends below the server's
 * own loop. */
static enum stack_end add_awaiters(struct logical_stacks *stacks, uint32_t number, uint64_t time)
{
    const struct async_task *tasks = stacks->graph->tasks.items;
    for (unsigned depth = 0; number && depth < LONGEST_CHAIN; depth++) {
        const struct async_task *task = &tasks[number];
        bool is_awaited = task->awaiter && (task->awaited_since <= time || !task->starter);
        number = is_awaited ? task->awaiter : task->starter;
        if (task->serves_requests || tasks[number].serves_requests ||
            (!number && task->is_outermost))
            return STACK_WHOLE;
        uint32_t frame = tasks[number].name ? frame_named(stacks, tasks[number].name) : 0;
        if (frame)
            vector_push(&stacks->path, frame);
        else if (!tasks[number].created)
            break;
    }
    return STACK_AWAITER_UNKNOWN;
}

static uint32_t code_at(const struct logical_stacks *stacks, size_t depth)
{
    return stacks->graph->profile->frames.items[stacks->thread.items[depth]].code;
}

static const char *name_at(const struct logical_stacks *stacks, size_t depth)
{
    const struct profile *profile = stacks->graph->profile;
    return profile_string(profile, profile->codes.items[code_at(stacks, depth)].name);
}

/* How many frames are inside the innermost dispatch, and which kind that is; 0 without one. */
static size_t count_dispatched(const struct logical_stacks *stacks, enum frame_role *role)
{
    size_t up_to_async = 0;
    size_t up_to_own = 0;
    for (size_t i = 0; i < stacks->thread.count; i++) {
        *role = stacks->roles.items[code_at(stacks, i)];
        if ((*role == FRAME_RESUMES_METHOD || *role == FRAME_RESUMES_POOLED_METHOD) && up_to_async)
            return up_to_async;
        if ((*role == FRAME_RUNS_DELEGATE || *role == FRAME_RUNS_WORK_ITEM) && up_to_own)
            return up_to_own;
        up_to_async = *role == FRAME_IS_ASYNC_METHOD ? i + 1 : up_to_async;
        up_to_own = *role == FRAME_IS_ASYNC_METHOD || *role == FRAME_IS_OTHER ? i + 1 : up_to_own;
    }
    return 0;
}

/* So that a method has the same callers before its first await as after it. */
static void add_without_stubs(struct logical_stacks *stacks, size_t count)
{
    const char *started = NULL;
    for (size_t i = 0; i < count; i++) {
        enum frame_role role = stacks->roles.items[code_at(stacks, i)];
        if (started && role == FRAME_STARTS_METHOD)
            continue;
        if (!started || !task_frame_is_stub_of(name_at(stacks, i), started))
            vector_push(&stacks->path, stacks->thread.items[i]);
        started = role == FRAME_IS_ASYNC_METHOD ? name_at(stacks, i) : NULL;
    }
}

static uint32_t take_path(struct logical_stacks *stacks)
{
    size_t count = stacks->path.count;
    stacks->path.count = 0;
    return count ? tree_add_path(&stacks->graph->profile->stacks, stacks->path.items, count) : 0;
}

void logical_stacks_add_to(struct logical_stacks *stacks, struct profile_sample *sample,
                           uint32_t task)
{
    const struct tree_node *nodes = stacks->graph->profile->stacks.nodes.items;
    stacks->thread.count = 0;
    for (uint32_t node = sample->stack; node; node = nodes[node].parent)
        vector_push(&stacks->thread, nodes[node].label);
    enum frame_role dispatch = FRAME_IS_OTHER;
    size_t count = count_dispatched(stacks, &dispatch);
    add_without_stubs(stacks, count ? count : stacks->thread.count);
    task = dispatch == FRAME_RESUMES_POOLED_METHOD ? 0 : task;
    sample->logical_end = !count ? sample->end
                          : dispatch == FRAME_RUNS_WORK_ITEM
                              ? STACK_WHOLE
                              : (uint8_t)add_awaiters(stacks, task, sample->time);
    sample->logical_stack = take_path(stacks);
}

static bool passes_the_server(const struct logical_stacks *stacks)
{
    const struct profile *profile = stacks->graph->profile;
    vector_each (frame, &stacks->path) {
        uint32_t name = profile->codes.items[profile->frames.items[*frame].code].name;
        if (task_frame_is_of_the_server(profile_string(profile, name)))
            return true;
    }
    return false;
}

bool logical_stacks_of_wait(struct logical_stacks *stacks, struct profile_sample *sample,
                            const struct task_wait *wait)
{
    const struct async_task *task = &stacks->graph->tasks.items[wait->task];
    bool is_beside_requests = !wait->request && stacks->graph->requests.count > 1;
    if (is_beside_requests && !task->created)
        return false;
    const char *nameless = task->kind == TASK_DELEGATE ? "[waiting for a thread]"
                           : task->serves_requests     ? "[server]"
                                                       : "[unknown async method]";
    uint32_t frame = frame_named(
        stacks, task->name ? task->name : profile_intern(stacks->graph->profile, nameless));
    vector_push(&stacks->path, frame);
    sample->end = (uint8_t)add_awaiters(stacks, wait->task, wait->end);
    if (!wait->request && passes_the_server(stacks))
        stacks->path.count = 0;
    sample->stack = take_path(stacks);
    return sample->stack != 0;
}
