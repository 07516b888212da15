#include "tools/record/trace/frame_pointer.h"

#include "tools/record/trace/link_register.h"

/* `stuck` are the registers of the frame that the walk could not leave. 0 if it cannot be told. */
static uint64_t frame_pointer_of(struct rules *rules, const struct process *process,
                                 const struct registers *stuck)
{
    const struct arch *arch = rules_arch(rules);
    uint64_t call = stuck->values[arch->pc] - 1;
    const struct found_rule *found = rules_find(rules, process, call);
    if (!found || found->rule.cfa_register != arch->frame_pointer)
        return 0;
    uint64_t start;
    struct frame_table *table =
        arch->frame_table_build(function_at(process, call, &start), (struct frame_entry){0});
    int32_t size = arch->frame_table_frame_size(table);
    free(table);
    if (size < found->rule.cfa_offset)
        return 0;
    return stuck->values[arch->stack_pointer] + (uint64_t)(size - found->rule.cfa_offset);
}

void unwind_without_frame_pointer(struct rules *rules, const struct process *process,
                                  const struct perf_sample *sample, struct walk *walk)
{
    const struct arch *arch = rules_arch(rules);
    struct registers first = {0};
    arch->registers_of_sample(sample, &first);
    uint64_t link = link_register_of(rules, process, &first, sample->stack);
    if (link) {
        first.values[arch->link_register] = link;
        first.known |= UINT64_C(1) << arch->link_register;
    }
    struct registers known = first;
    struct registers registers = first;
    unwind(rules, process, &registers, sample->stack, walk);
    if (walk->end != STACK_UNKNOWN_REGISTER ||
        !(first.values[arch->frame_pointer] = frame_pointer_of(rules, process, &registers)))
        return;
    first.known |= UINT64_C(1) << arch->frame_pointer;
    unwind(rules, process, &first, sample->stack, walk);
    if (walk->end != STACK_WHOLE)
        unwind(rules, process, &known, sample->stack, walk);
}
