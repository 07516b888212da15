#include "tools/merge/joins/compilations.h"

struct compilation {
    uint64_t end;
    uint64_t start;
};

struct compilations {
    VECTOR(struct compilation) in_order;
};

struct compilers {
    const struct sample_merger *merger;
    struct word_map by_tid;
};

static void *create(struct sample_merger *merger)
{
    return copy_bytes(&(struct compilers){.merger = merger}, sizeof(struct compilers));
}

static void note_compilation(void *state, struct thread *thread, const struct code_record *record)
{
    struct compilers *compilers = state;
    struct compilations *list = pointer_map_get(&compilers->by_tid, thread->tid);
    if (!list) {
        list = allocate(1, sizeof *list);
        pointer_map_put(&compilers->by_tid, thread->tid, list);
    }
    vector_push(&list->in_order, (struct compilation){record->time, record->code.compile_start});
}

static void charge_compilations(void *state)
{
    struct compilers *compilers = state;
    struct profile *profile = compilers->merger->profile;
    if (compilers->merger->machine.is_timeless)
        return;
    vector_each (sample, &profile->samples) {
        if (sample->kind != CODE_RUNTIME && sample->kind != CODE_NATIVE)
            continue;
        const struct compilations *list =
            pointer_map_get(&compilers->by_tid, profile->threads.items[sample->thread].tid);
        size_t ended = list ? vector_count_at_most(&list->in_order, sample->time) : 0;
        if (list && ended < list->in_order.count &&
            list->in_order.items[ended].start <= sample->time)
            sample->kind = CODE_JIT_COMPILER;
    }
}

static void destroy(void *state)
{
    struct compilers *compilers = state;
    pointer_map_each (struct compilations, list, &compilers->by_tid) {
        vector_free(&list->in_order);
        free(list);
    }
    word_map_free(&compilers->by_tid);
    free(compilers);
}

const struct join compilations_join = {
    .create = create,
    .take_compilation = note_compilation,
    .finish = charge_compilations,
    .destroy = destroy,
};
