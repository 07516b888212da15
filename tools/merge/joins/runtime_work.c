#include "tools/merge/joins/runtime_work.h"

#include "tools/base/patterns.h"

enum {
    PARTS = 1u << CODE_GC | 1u << CODE_JIT_COMPILER
};

static uint32_t code_at(const struct profile *profile, uint32_t node)
{
    return profile->frames.items[profile->stacks.nodes.items[node].label].code;
}

static enum code_kind kind_at(const struct profile *profile, uint32_t node)
{
    return profile->codes.items[code_at(profile, node)].kind;
}

static bool serves_any_part(enum code_kind kind)
{
    return kind == CODE_RUNTIME || kind == CODE_NATIVE;
}

/* The part that has called the function at `node`, as a set of one kind or none. */
static unsigned calling_part(const struct profile *profile, uint32_t node)
{
    while (node && serves_any_part(kind_at(profile, node)))
        node = profile->stacks.nodes.items[node].parent;
    return 1u << kind_at(profile, node) & PARTS;
}

enum code_kind runtime_work_at(const struct profile *profile, const struct thread *thread,
                               uint32_t stack)
{
    const struct runtime *runtime = thread->process->runtime;
    enum code_kind kind = kind_at(profile, stack);
    if (!serves_any_part(kind))
        return kind;
    unsigned part = calling_part(profile, stack);
    if (part)
        return (enum code_kind)__builtin_ctz(part);
    if (runtime && MATCHES_ANY(runtime->compiler_threads, thread->name))
        return CODE_JIT_COMPILER;
    return runtime && MATCHES_ANY(runtime->collector_threads, thread->name) ? CODE_GC : kind;
}

/* For each code, the set of kinds that it was seen to work for. A caller of the collector, such as
 * the allocator, is not the collector's just because it was sampled only there. */
static unsigned *find_employers(const struct profile *profile)
{
    unsigned *employers = allocate(profile->codes.count, sizeof *employers);
    unsigned *passing = allocate(profile->stacks.nodes.count, sizeof *passing);
    vector_each (sample, &profile->samples) {
        unsigned kind = sample->kind == CODE_KERNEL ? 0 : 1u << sample->kind;
        passing[sample->stack] |= kind;
        employers[code_at(profile, sample->stack)] |= kind;
    }
    for (uint32_t node = (uint32_t)profile->stacks.nodes.count; node-- > 1;) {
        passing[profile->stacks.nodes.items[node].parent] |= passing[node];
        if (kind_at(profile, node) != CODE_RUNTIME)
            continue;
        unsigned part = calling_part(profile, node);
        employers[code_at(profile, node)] |= part ? part : passing[node] & ~(unsigned)PARTS;
    }
    free(passing);
    return employers;
}

void runtime_work_mark_functions(struct profile *profile)
{
    unsigned *employers = find_employers(profile);
    vector_each (code, &profile->codes) {
        unsigned set = employers[code - profile->codes.items];
        if (code->kind == CODE_RUNTIME && (set == 1u << CODE_GC || set == 1u << CODE_JIT_COMPILER))
            code->kind = (uint16_t)__builtin_ctz(set);
    }
    free(employers);
}
