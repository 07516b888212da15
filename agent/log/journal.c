#include "agent/log/journal.h"

#include "agent/host/owned_file.h"
#include "common/basics.h"
#include "common/live_code.h"
#include "common/log_reader.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 1 << 20,
    MOST_CHUNKS = 4096,
    LEAST_ROOM = 64 << 20,
    PAGE = 4096,
    PAGE_BITS = 1 << 16,
};

struct chunk {
    char *bytes;
    size_t capacity;
    _Atomic size_t used;
    bool is_on_disk;
};

/* What `journal_has_dead_code` goes by. */
struct tally {
    uint64_t size;
    bool has_endings;
    uint64_t code_size;
    uint64_t footprint; /* of the pages that code has begun in, as far as a hash tells */
    uint64_t pages[PAGE_BITS / 64];
    struct lost_range lost;
};

struct journal {
    atomic_uint views;
    unsigned generation;
    _Atomic size_t count;
    struct tally tally;
    struct chunk chunks[MOST_CHUNKS];
};

/* One is compacted into the other. */
static struct journal journals[2];
static _Atomic unsigned current;
static const struct config *settings;
static _Atomic uint64_t lost_records;

bool lost_range_add(struct lost_range *range, const struct jitagent_log_record *record)
{
    const uint64_t region = 256 << 10; /* so that it seldom changes */
    const struct jitagent_log_code *code = (const void *)(record + 1);
    if (record->type != JITAGENT_LOG_CODE_LOAD && record->type != JITAGENT_LOG_CODE_MOVE)
        return false;
    struct lost_range old = *range;
    uint64_t start = code->address & ~(region - 1);
    range->start = old.end ? SMALLER(old.start, start) : start;
    range->end = LARGER(
        old.end, SMALLER((code->address + code->size - 1) | (region - 1), UINT64_MAX - 1) + 1);
    return range->start != old.start || range->end != old.end;
}

static void empty(struct journal *journal)
{
    size_t count = atomic_exchange(&journal->count, 0);
    for (size_t i = 0; i < count; i++)
        munmap(journal->chunks[i].bytes, journal->chunks[i].capacity);
    if (journal->tally.size || journal->tally.lost.end)
        journal->tally = (struct tally){0};
}

/* The other journal, emptied; NULL while somebody still looks at it. */
static struct journal *spare(void)
{
    struct journal *journal = &journals[!current];
    if (journal->views)
        return NULL;
    empty(journal);
    return journal;
}

static void turn_to_spare(void)
{
    journals[!current].generation = journals[current].generation + 1;
    current = !current;
    spare();
}

void journal_open(const struct config *config)
{
    /* The threads that had views open did not come along into a fork child. */
    static pid_t owner;
    if (owner && owner != getpid())
        journals[0].views = journals[1].views = 0;
    owner = getpid();
    settings = config;
}

void journal_close(void)
{
    lost_records = 0;
    if (spare())
        turn_to_spare();
    else
        journals[current].tally.lost = (struct lost_range){0, UINT64_MAX};
}

static struct chunk *chunk_with_room(struct journal *journal, size_t size)
{
    struct chunk *last = journal->count ? &journal->chunks[journal->count - 1] : NULL;
    if (last && !last->is_on_disk && last->capacity - last->used >= size)
        return last;
    if (journal->count == MOST_CHUNKS ||
        journal->tally.size / 2 > LARGER(settings->size_limit, LEAST_ROOM))
        return NULL;
    size_t capacity = LARGER(CHUNK_SIZE, size);
    /* A host that filled one chunk will fill the next, and faults cost more one by one. */
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (last ? MAP_POPULATE : 0);
    char *bytes = mmap(NULL, capacity, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    journal->chunks[journal->count] = (struct chunk){.bytes = bytes, .capacity = capacity};
    journal->count++;
    if (last)
        last->is_on_disk = owned_file_back_memory(settings->directory, last->bytes, last->used);
    return &journal->chunks[journal->count - 1];
}

static void count_record(struct tally *tally, const struct jitagent_log_record *record)
{
    tally->size += record->size;
    if (record->type != JITAGENT_LOG_CODE_LOAD) {
        tally->has_endings |= record->type == JITAGENT_LOG_CODE_UNLOAD ||
                              record->type == JITAGENT_LOG_CODE_MOVE ||
                              record->type == JITAGENT_LOG_MODULE_UNLOAD;
        return;
    }
    const struct jitagent_log_code *code = (const void *)(record + 1);
    uint64_t page = code->address / PAGE % PAGE_BITS;
    uint64_t bit = UINT64_C(1) << page % 64;
    tally->footprint += tally->pages[page / 64] & bit ? 0 : LARGER(code->size, PAGE);
    tally->pages[page / 64] |= bit;
    tally->code_size += code->size;
}

static bool append(void *context, const struct jitagent_log_record *record)
{
    struct journal *journal = context;
    struct chunk *chunk = chunk_with_room(journal, record->size);
    if (!chunk)
        return false;
    size_t used = chunk->used;
    memcpy(chunk->bytes + used, record, record->size);
    atomic_store_explicit(&chunk->used, used + record->size, memory_order_release);
    count_record(&journal->tally, record);
    return true;
}

void journal_add(const struct jitagent_log_record *record)
{
    struct journal *journal = &journals[current];
    if (append(journal, record))
        return;
    lost_records++;
    lost_range_add(&journal->tally.lost, record);
}

uint64_t journal_size(void)
{
    return journals[current].tally.size;
}

uint64_t journal_lost_records(void)
{
    return lost_records;
}

bool journal_has_dead_code(void)
{
    const struct tally *tally = &journals[current].tally;
    return tally->has_endings || tally->code_size / 2 > tally->footprint;
}

/* Reading a chunk that is on disk would leave its pages counted as the host's memory. */
static void release_pages(const struct chunk *chunk)
{
    if (chunk->is_on_disk)
        madvise(chunk->bytes, chunk->used, MADV_DONTNEED);
}

static bool carry_over(void *context, const struct jitagent_log_record *record)
{
    const struct journal *compacted = context;
    const struct journal *old = &journals[current];
    size_t count = compacted->count;
    bool is_kept = append(context, record);
    for (size_t i = 0; compacted->count > count && i < old->count; i++)
        release_pages(&old->chunks[i]);
    return is_kept;
}

void journal_compact(void)
{
    struct journal *compacted = spare();
    if (!compacted)
        return;
    struct live_code live = {0};
    struct journal_view view = {.journal = &journals[current]};
    size_t released = 0;
    for (struct code_record record; journal_view_next(&view, &record);) {
        live_code_apply(&live, &record);
        while (released < view.chunk)
            release_pages(&view.journal->chunks[released++]);
    }
    struct lost_range lost = view.journal->tally.lost;
    if (lost.end)
        live_code_apply(&live, &(struct code_record){
                                   .type = JITAGENT_LOG_CODE_UNLOAD,
                                   .code = {.address = lost.start, .size = lost.end - lost.start}});
    bool is_whole = live_code_each(&live, carry_over, compacted);
    live_code_free(&live);
    if (is_whole)
        turn_to_spare();
    else
        empty(compacted);
}

int journal_copy(int (*take)(void *context, const void *records, size_t size), void *context)
{
    const struct journal *journal = &journals[current];
    int result = 0;
    for (size_t i = 0; i < journal->count && result == 0; i++) {
        result = take(context, journal->chunks[i].bytes, journal->chunks[i].used);
        release_pages(&journal->chunks[i]);
    }
    struct lost_range lost = journal->tally.lost;
    if (result != 0 || !lost.end)
        return result;
    struct {
        struct jitagent_log_record head;
        uint64_t address, size;
    } unload = {{.size = sizeof unload,
                 .type = JITAGENT_LOG_CODE_UNLOAD,
                 .fixed_size = sizeof unload - sizeof unload.head},
                lost.start,
                lost.end - lost.start};
    unload.head.checksum = jitagent_log_checksum(&unload, sizeof unload);
    return take(context, &unload, sizeof unload);
}

void journal_view_open(struct journal_view *view)
{
    for (;;) {
        struct journal *journal = &journals[current];
        journal->views++;
        if (journal == &journals[current]) {
            *view = (struct journal_view){.journal = journal, .generation = journal->generation};
            return;
        }
        journal->views--;
    }
}

bool journal_view_resume(struct journal_view *view)
{
    struct journal_view before = *view;
    journal_view_open(view);
    bool is_same = before.journal == view->journal && before.generation == view->generation;
    if (is_same)
        *view = before;
    return is_same;
}

bool journal_view_next(struct journal_view *view, struct code_record *record)
{
    for (;;) {
        size_t count = view->journal->count;
        if (view->chunk >= count)
            return false;
        const struct chunk *chunk = &view->journal->chunks[view->chunk];
        if (view->offset < chunk->used) {
            const struct jitagent_log_record *stored = (const void *)(chunk->bytes + view->offset);
            view->offset += stored->size;
            if (log_record_parse(stored, record))
                return true;
        } else if (view->chunk + 1 < count) {
            view->chunk++;
            view->offset = 0;
        } else {
            return false;
        }
    }
}

void journal_view_close(struct journal_view *view)
{
    view->journal->views--;
}
