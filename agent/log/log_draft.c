/* Where a record is put together, before it is written in one piece. */
#include "agent/log/log_file.h"

#include "agent/host/lock.h"
#include "agent/host/safe_copy.h"
#include "common/basics.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    SMALL_DRAFT = 64 << 10
};

static void *large_draft;
static size_t large_draft_size;

static void free_large_draft(void)
{
    void *draft = large_draft;
    large_draft = NULL;
    if (draft)
        munmap(draft, large_draft_size);
}

static void *room_for_draft(size_t size)
{
    static uint64_t small[SMALL_DRAFT / sizeof(uint64_t)];
    free_large_draft();
    if (size <= sizeof small)
        return small;
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    large_draft_size = size;
    return large_draft = room == MAP_FAILED ? NULL : room;
}

int log_file_begin_event(struct log_draft *draft, unsigned type, const void *fixed,
                         size_t fixed_size, size_t variable_size)
{
    size_t size = align_up(sizeof *draft->record + fixed_size + variable_size, 8);
    if (size > JITAGENT_LOG_MAX_RECORD)
        return -E2BIG;
    if (!(draft->record = room_for_draft(size)))
        return -ENOMEM;
    *draft->record = (struct jitagent_log_record){
        .type = (uint16_t)type,
        .fixed_size = (uint16_t)fixed_size,
        .tid = (uint32_t)lock_holder_tid(),
        .time = clock_now(CLOCK_MONOTONIC),
    };
    draft->end = (char *)(draft->record + 1);
    draft->is_lasting = false;
    log_draft_add(draft, fixed, fixed_size);
    return 0;
}

int log_file_begin(struct log_draft *draft, unsigned type, const void *fixed, size_t fixed_size,
                   size_t variable_size)
{
    int result = log_file_begin_event(draft, type, fixed, fixed_size, variable_size);
    draft->is_lasting = true;
    if (result != 0)
        log_file_count_drop(true);
    return result;
}

int log_file_commit(struct log_draft *draft)
{
    struct jitagent_log_record *record = draft->record;
    size_t used = (size_t)(draft->end - (char *)record);
    record->size = (uint32_t)align_up(used, 8);
    memset(draft->end, 0, record->size - used);
    record->checksum = jitagent_log_checksum(record, record->size);
    int result = log_file_write(record, draft->is_lasting);
    free_large_draft();
    return result;
}

int log_file_append(unsigned type, const void *fixed, size_t size)
{
    struct log_draft draft;
    int result = log_file_begin(&draft, type, fixed, size, 0);
    return result != 0 ? result : log_file_commit(&draft);
}

bool log_draft_add_safely(struct log_draft *draft, const void *data, size_t size)
{
    if (!safe_copy(draft->end, data, size))
        return false;
    draft->end += size;
    return true;
}
