#include "tools/record/stored_sample.h"

enum {
    WORDS_BEFORE_CHAIN = 7 /* the header and RING_COMMON_FIELDS */
};

static void write_sample(struct perf_writer *writer, const struct perf_record *record,
                         const struct walk *walk)
{
    const size_t longest_kernel_chain = 1024;
    uint64_t *words = perf_writer_reserve(writer);
    memcpy(words, record->bytes.data, WORDS_BEFORE_CHAIN * sizeof *words);
    uint64_t *chain = words + WORDS_BEFORE_CHAIN + 1;
    size_t length = SMALLER(record->sample.chain.size / sizeof *chain, longest_kernel_chain);
    if (length)
        memcpy(chain, record->sample.chain.data, length * sizeof *chain);
    if (walk->count || walk->end != STACK_WHOLE)
        chain[length++] = PERF_CONTEXT_USER;
    memcpy(chain + length, walk->addresses, walk->count * sizeof *chain);
    length += walk->count;
    if (walk->end != STACK_WHOLE)
        chain[length++] = walk->end;
    chain[-1] = length;
    struct perf_event_header header = {
        PERF_RECORD_SAMPLE, record->misc,
        (uint16_t)((size_t)(chain + length - words) * sizeof *chain)};
    memcpy(words, &header, sizeof header);
    perf_writer_commit(writer);
}

void store_sample(struct sample_store *store, struct machine *machine, struct perf_writer *writer,
                  const struct perf_record *record)
{
    if (!store->rules)
        store->rules = rules_create();
    const struct thread *thread =
        machine_thread_at(machine, record->pid, record->tid, record->time);
    unwind_sample(store->rules, thread->process, &record->sample, &store->walk);
    write_sample(writer, record, &store->walk);
}

void sample_store_forget(struct sample_store *store)
{
    rules_free(store->rules);
    store->rules = NULL;
}
