#include "tools/merge/joins/deferred_chains.h"

#include "tools/formats/perf_reader.h"

/* A cookie is a CPU's number below a count. The tid fits between the two. */
static uint64_t key_of(uint32_t tid, uint64_t cookie)
{
    return cookie ^ (uint64_t)tid << 10;
}

static void keep_chain(void *context, const struct perf_record *record)
{
    struct deferred_chains *chains = context;
    if (record->type != PERF_DEFERRED_CHAIN_RECORD)
        return;
    struct cursor chain = record->sample.chain;
    vector_push(&chains->words, chain.size);
    word_map_put(&chains->starts, key_of(record->tid, record->key), chains->words.count);
    while (cursor_left(&chain)) {
        uint64_t address = cursor_u64(&chain);
        vector_push(&chains->words, address);
    }
}

struct cursor deferred_chains_find(struct deferred_chains *chains, uint32_t tid, uint64_t cookie)
{
    if (!chains->are_gathered && chains->recording.size) {
        struct perf_header header = {0};
        perf_data_read("", chains->recording, chains->parts, &header, keep_chain, chains,
                       &discarded_warnings, &(struct error){0});
        perf_header_free(&header);
    }
    chains->are_gathered = true;
    uint64_t start = word_map_get(&chains->starts, key_of(tid, cookie));
    return start ? cursor_over(chains->words.items + start, chains->words.items[start - 1])
                 : (struct cursor){0};
}

void deferred_chains_free(struct deferred_chains *chains)
{
    word_map_free(&chains->starts);
    vector_free(&chains->words);
}
