#include "tools/merge/joins/sampled_stack.h"

#include "tools/merge/names/stub_names.h"

void sampled_stack_note_kernel_code(struct sample_merger *merger, const struct perf_record *record)
{
    struct profile *profile = merger->profile;
    struct range range = {.start = record->mapping.start,
                          .end = record->mapping.start + record->mapping.size,
                          .extra = profile->frames.count};
    if (range.end <= range.start)
        return;
    for (struct range old; range_map_take(&merger->kernel_code, range.start, range.end, &old);) {
    }
    if (!record->mapping.executable)
        return;
    struct profile_code code = {
        .address = range.start,
        .name = profile_intern(profile, record->name),
        .module = symbolizer_add_module(&merger->symbolizer, "kernel", PERF_KERNEL_PATH, NULL),
        .kind = CODE_KERNEL,
    };
    vector_push(&profile->frames,
                (struct profile_frame){(uint32_t)profile->codes.count, 0, 0, NO_IL_OFFSET});
    vector_push(&profile->codes, code);
    range_map_insert(&merger->kernel_code, range);
}

/* The addresses of a guest or a hypervisor mean nothing on this machine. */
static void add_address(struct sample_merger *merger, uint64_t context, uint64_t address)
{
    struct walk *walk = &merger->walk;
    if (context == (uint64_t)PERF_CONTEXT_USER) {
        if (walk->count < MOST_FRAMES + 1)
            walk->addresses[walk->count++] = address;
        return;
    }
    address -= merger->frames.count > 0;
    const struct range *compiled = range_map_find(&merger->kernel_code, address);
    uint32_t frame = context != (uint64_t)PERF_CONTEXT_KERNEL
                         ? symbolize_nowhere(&merger->symbolizer)
                     : compiled ? (uint32_t)compiled->extra
                                : symbolize_kernel(&merger->symbolizer, address);
    vector_push(&merger->frames, frame);
}

static uint64_t context_of(const struct perf_record *record)
{
    switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
    case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
    case PERF_RECORD_MISC_USER: return (uint64_t)PERF_CONTEXT_USER;
    case PERF_RECORD_MISC_KERNEL: return (uint64_t)PERF_CONTEXT_KERNEL;
    default: return (uint64_t)PERF_CONTEXT_GUEST;
    }
}

static void add_deferred_chain(struct sample_merger *merger, uint32_t tid, uint64_t cookie)
{
    for (struct cursor chain = deferred_chains_find(&merger->deferred, tid, cookie);
         cursor_left(&chain);) {
        uint64_t address = cursor_u64(&chain);
        if (address < (uint64_t)PERF_CONTEXT_MAX)
            add_address(merger, (uint64_t)PERF_CONTEXT_USER, address);
    }
}

/* The processor notes where each call instruction starts, and a walk holds what lies past that. */
static void add_open_calls(struct sample_merger *merger, struct cursor calls)
{
    while (cursor_left(&calls)) {
        struct perf_branch_entry call;
        cursor_copy(&calls, &call, sizeof call);
        if (!merger->walk.count)
            add_address(merger, (uint64_t)PERF_CONTEXT_USER, call.to);
        add_address(merger, (uint64_t)PERF_CONTEXT_USER, call.from + 1);
    }
}

/* Adds the kernel's frames and leaves the user's addresses in `walk`. */
static void split_chain(struct sample_merger *merger, const struct perf_record *record)
{
    struct walk *walk = &merger->walk;
    uint64_t context = context_of(record);
    walk->count = 0;
    walk->end = STACK_CHAIN_ENDED;
    for (struct cursor chain = record->sample.chain; cursor_left(&chain);) {
        uint64_t address = cursor_u64(&chain);
        if (address == PERF_DEFERRED_CHAIN_CONTEXT)
            add_deferred_chain(merger, record->tid, cursor_u64(&chain));
        else if (address >= (uint64_t)PERF_CONTEXT_MAX)
            context = address;
        else
            add_address(merger, context, address);
    }
    context = context_of(record);
    if (!merger->frames.count && (context != (uint64_t)PERF_CONTEXT_USER || !walk->count))
        add_address(merger, context, record->sample.ip);
    if (record->sample.calls.size) {
        walk->count = SMALLER(walk->count, 1);
        add_open_calls(merger, record->sample.calls);
    }
}

/* Only for a recording whose architecture we hold. */
static struct rules *rules_of(struct sample_merger *merger)
{
    if (!merger->rules)
        merger->rules = rules_create(arch_of(&merger->header));
    return merger->rules;
}

/* Stock perf does not say whether a chain is whole. */
static bool chain_reaches_root(struct sample_merger *merger, const struct process *process,
                               const struct perf_record *record)
{
    const struct walk *walk = &merger->walk;
    if (walk->count == 0) /* a kernel thread */
        return record->sample.chain.size && process->mappings.blocks.count == 0;
    uint64_t outermost = walk->addresses[walk->count - 1] - (walk->count > 1);
    struct site site;
    return arch_of(&merger->header) && process_find_mapped(process, outermost, &site) &&
           !site.module->is_memory &&
           rules_find(rules_of(merger), process, outermost)->rule.type == RULE_ROOT;
}

static const struct perf_event_attr *attributes_of(const struct sample_merger *merger,
                                                   const struct perf_record *record)
{
    return &merger->header.events.items[record->event].attributes;
}

static void find_user_stack(struct sample_merger *merger, const struct process *process,
                            const struct perf_record *record)
{
    struct walk *walk = &merger->walk;
    const struct perf_event_attr *attributes = attributes_of(merger, record);
    /* Only the kernel's own chains, which `record` takes for --call-graph fp, have a limit. */
    if (merger->header.own_version && (attributes->sample_type & PERF_SAMPLE_CALLCHAIN) &&
        !attributes->sample_max_stack) {
        bool has_mark = walk->count && walk->addresses[walk->count - 1] < STACK_END_LIMIT;
        walk->end = has_mark ? (enum stack_end)walk->addresses[--walk->count] : STACK_WHOLE;
    } else if (record->sample.register_abi == PERF_SAMPLE_REGS_ABI_64 &&
               record->sample.stack.data) {
        if (arch_of(&merger->header))
            unwind_sample(rules_of(merger), process, &record->sample, walk);
        else
            walk->end = STACK_OTHER_ARCHITECTURE;
    } else if (record->sample.register_abi == PERF_SAMPLE_REGS_ABI_64 &&
               record->sample.chain.size && arch_of(&merger->header)) {
        unwind_add_caller_of_leaf(rules_of(merger), process, &record->sample, walk);
    }
}

enum stack_end sampled_stack_name(struct sample_merger *merger, const struct process *process,
                                  const struct perf_record *record)
{
    split_chain(merger, record);
    find_user_stack(merger, process, record);
    size_t leaf = merger->frames.count;
    sample_merger_name_walk(merger, process, 1);
    if (merger->frames.count > leaf)
        merger->frames.items[leaf] =
            name_stub(&merger->symbolizer, process, merger->walk.addresses[0], record->time,
                      merger->frames.items[leaf]);
    return merger->walk.end == STACK_CHAIN_ENDED && chain_reaches_root(merger, process, record)
               ? STACK_WHOLE
               : merger->walk.end;
}
