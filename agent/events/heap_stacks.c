#include "agent/events/heap_stacks.h"

#include "agent/events/allocations.h"
#include "agent/events/emit.h"
#include "agent/events/heap.h"
#include "agent/events/native_frames.h"

#include <stdlib.h>

enum {
    DEEPEST_STACK = 1 << 15, /* words */
};

struct walked {
    struct event_stack stack;
    struct stack_mark marks[MOST_STACK_MARKS];
    char type[1024];
    uint64_t words[]; /* of the thread's stack before the walk, which leaves addresses there */
};

static void follow_with_walk(const struct heap_sample *sample, struct heap_origin origin,
                             size_t depth, uint64_t bytes)
{
    struct walked *walked = malloc(sizeof *walked + depth * sizeof *walked->words);
    if (!walked)
        return;
    memcpy(walked->words, origin.words, depth * sizeof *walked->words);
    struct text type = text_over(walked->type, sizeof walked->type);
    sample->name_type(&type, sample->context);
    take_stack(&walked->stack);
    struct jitagent_event event = EVENT_OF(JITAGENT_EVENT_HEAP, text_field("type", type.data));
    event.frames = walked->stack.frames;
    event.frame_count = walked->stack.count;
    event.flags = walked->stack.is_cut ? JITAGENT_EVENT_STACK_IS_CUT : 0;
    origin.event = &event;
    origin.marks.items = walked->marks;
    stack_marks_find(&origin.marks, walked->words, depth, &event);
    origin.key = origin.marks.count ? origin.key : 0;
    heap_follow(&origin, sample->object, bytes);
    free(walked);
}

void heap_stacks_follow(const struct heap_sample *sample)
{
    static struct allocation_pace pace;
    static _Thread_local struct allocation_sampler sampler;
    struct heap_origin origin = {.words = __builtin_frame_address(0)};
    struct stack_bounds bounds = thread_stack_bounds();
    uintptr_t here = (uintptr_t)origin.words;
    size_t depth = (bounds.high - here) / sizeof *origin.words;
    if (here < bounds.low || depth >= DEEPEST_STACK)
        depth = 0;
    origin.key = depth ? sample->type * DEEPEST_STACK + depth : 0;
    if (origin.key && heap_follow(&origin, sample->object, sample->bytes))
        return;
    uint64_t bytes = allocation_sampler_count(&sampler, &pace, sample->bytes);
    if (bytes)
        follow_with_walk(sample, origin, depth, bytes);
}
