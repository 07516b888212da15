#include "tools/record/trace/stored_sample.h"

#include "tools/record/trace/frame_pointer.h"
#include "tools/record/trace/thread_roots.h"
#include "tools/unwind/frame_chain.h"

#include <sys/uio.h>

enum {
    WORDS_BEFORE_CHAIN = 7, /* the header and SAMPLE_COMMON_FIELDS */
    LONGEST_KERNEL_CHAIN = 1024,
    LARGEST_RAW = 16 << 10,
    LARGEST_GAP = 64 << 10,
};

/* These two return where the next field starts. */
static uint64_t *add_chain(uint64_t *field, struct cursor from_kernel, const struct walk *walk)
{
    uint64_t *chain = field + 1;
    size_t length = SMALLER(from_kernel.size / sizeof *chain, LONGEST_KERNEL_CHAIN);
    if (from_kernel.data)
        memcpy(chain, from_kernel.data, length * sizeof *chain);
    if (walk->count || walk->end != STACK_WHOLE)
        chain[length++] = PERF_CONTEXT_USER;
    memcpy(chain + length, walk->addresses, walk->count * sizeof *chain);
    length += walk->count;
    if (walk->end != STACK_WHOLE)
        chain[length++] = walk->end;
    *field = length;
    return chain + length;
}

static uint64_t *add_raw(uint64_t *field, struct cursor raw)
{
    size_t copied = SMALLER(raw.size, LARGEST_RAW);
    size_t words = align_up(sizeof(uint32_t) + copied, sizeof *field) / sizeof *field;
    uint32_t size = (uint32_t)(words * sizeof *field - sizeof size);
    field[words - 1] = 0;
    memcpy(field, &size, sizeof size);
    memcpy((char *)field + sizeof size, raw.data, copied);
    return field + words;
}

static void write_sample(struct perf_writer *writer, const struct perf_record *record,
                         const struct walk *walk)
{
    const struct perf_sample *sample = &record->sample;
    uint64_t *words = perf_writer_reserve(writer);
    memcpy(words, record->bytes.data, WORDS_BEFORE_CHAIN * sizeof *words);
    uint64_t *end = words + WORDS_BEFORE_CHAIN;
    if (sample->chain.data || sample->register_abi)
        end = add_chain(end, sample->register_abi ? chain_of_kernel(sample->chain) : sample->chain,
                        walk);
    if (sample->raw.data)
        end = add_raw(end, sample->raw);
    struct perf_event_header header = {PERF_RECORD_SAMPLE, record->misc,
                                       (uint16_t)((size_t)(end - words) * sizeof *end)};
    memcpy(words, &header, sizeof header);
    perf_writer_commit(writer);
}

/* The kernel's copy ends at the first page that the thread has never touched, such as the middle of
 * a large buffer. Reading those pages maps the shared page of zeros there, for the later samples.
 */
static void bridge_untouched_stack(const struct perf_record *record, const struct walk *walk)
{
    uint64_t copied = record->sample.stack.size;
    uint64_t wanted = walk->missed - walk->stack_start;
    if (wanted < copied || wanted >= SMALLER(record->sample.stack_room, LARGEST_GAP))
        return;
    struct iovec gap = {(void *)(uintptr_t)(walk->stack_start + copied), wanted - copied + 1};
    struct iovec unused = {allocate_raw(gap.iov_len), gap.iov_len};
    process_vm_readv((pid_t)record->pid, &unused, 1, &gap, 1, 0);
    free(unused.iov_base);
}

static bool has_only_link_register(const struct arch *arch, const struct perf_sample *sample)
{
    return arch->link_register != NO_REGISTER &&
           sample->register_mask == UINT64_C(1) << arch->link_register;
}

/* For --call-graph fp. Such a chain is stored without a mark of its end. */
static void take_users_chain(struct sample_store *store, const struct process *process,
                             const struct perf_sample *sample)
{
    struct walk *walk = &store->walk;
    struct cursor chain = cursor_from(&sample->chain, chain_of_kernel(sample->chain).size);
    cursor_u64(&chain); /* PERF_CONTEXT_USER */
    for (walk->count = 0; cursor_left(&chain) && walk->count < MOST_FRAMES;)
        walk->addresses[walk->count++] = cursor_u64(&chain);
    walk->end = STACK_WHOLE;
    if (sample->register_abi == PERF_SAMPLE_REGS_ABI_64)
        unwind_add_caller_of_leaf(store->rules, process, sample, walk);
}

static void unwind_copy(struct sample_store *store, const struct machine *machine,
                        const struct process *process, const struct perf_record *record)
{
    if (record->sample.register_mask == rules_arch(store->rules)->stack_and_pc_registers)
        unwind_without_frame_pointer(store->rules, process, &record->sample, &store->walk);
    else
        unwind_sample(store->rules, process, &record->sample, &store->walk);
    if ((store->walk.end == STACK_TOO_DEEP || store->walk.used_chain) && !machine->is_whole)
        bridge_untouched_stack(record, &store->walk);
    thread_roots_apply(&store->root_callers, process, &store->walk);
}

void store_sample(struct sample_store *store, struct machine *machine, struct perf_writer *writer,
                  const struct perf_record *record)
{
    if (!store->rules) {
        store->rules = rules_create(arch_of_host());
        /* The processes of a whole machine are not ours to look into. */
        if (!machine->is_whole)
            rules_allow_reading_memory(store->rules);
    }
    const struct thread *thread =
        machine_thread_at(machine, record->pid, record->tid, record->time);
    if (has_only_link_register(rules_arch(store->rules), &record->sample))
        take_users_chain(store, thread->process, &record->sample);
    else
        unwind_copy(store, machine, thread->process, record);
    write_sample(writer, record, &store->walk);
}

void sample_store_forget(struct sample_store *store)
{
    rules_free(store->rules);
    store->rules = NULL;
    word_map_free(&store->root_callers);
}
