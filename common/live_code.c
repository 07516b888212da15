#include "common/live_code.h"

#include <search.h>
#include <stdlib.h>

struct live_item {
    uint64_t start, end; /* a module's range is its id */
    uint64_t time;
    const struct jitagent_log_record *record;
    const struct jitagent_log_record *offsets, *frames, *bytes; /* the latest of each, or NULL */
    struct live_item *older, *newer;
    /* A ring of a module and its code. */
    struct live_item *previous_member, *next_member;
};

/* Overlapping items are equal, so a search finds one of those that a range overlaps. */
static int compare_ranges(const void *left, const void *right)
{
    const struct live_item *a = left;
    const struct live_item *b = right;
    return (a->start >= b->end) - (b->start >= a->end);
}

static struct live_item *find(void *const *tree, uint64_t start, uint64_t size)
{
    void **found =
        tfind(&(struct live_item){.start = start, .end = start + size}, tree, compare_ranges);
    return found ? *found : NULL;
}

static void join_ring(struct live_item *item, struct live_item *member)
{
    item->previous_member = member;
    item->next_member = member->next_member;
    item->next_member->previous_member = member->next_member = item;
}

static void discard(struct live_code *live, void **tree, struct live_item *item)
{
    tdelete(item, tree, compare_ranges);
    *(item->older ? &item->older->newer : &live->oldest) = item->newer;
    *(item->newer ? &item->newer->older : &live->newest) = item->older;
    item->previous_member->next_member = item->next_member;
    item->next_member->previous_member = item->previous_member;
    free(item);
}

static struct live_item *add(struct live_code *live, void **tree, struct live_item contents)
{
    struct live_item *item = malloc(sizeof *item);
    if (item)
        *item = contents;
    if (!item || !tsearch(item, tree, compare_ranges)) {
        free(item);
        live->out_of_memory = true;
        return NULL;
    }
    item->previous_member = item->next_member = item;
    item->older = live->newest;
    item->newer = NULL;
    *(live->newest ? &live->newest->newer : &live->oldest) = item;
    return live->newest = item;
}

static struct live_item item_of(const struct code_record *record, uint64_t start, uint64_t size)
{
    return (struct live_item){
        .start = start, .end = start + size, .time = record->time, .record = record->stored};
}

static void unload_code(struct live_code *live, uint64_t start, uint64_t size)
{
    for (struct live_item *item; (item = find(&live->code, start, size));)
        discard(live, &live->code, item);
}

static void load_code(struct live_code *live, struct live_item contents, uint64_t module_id)
{
    unload_code(live, contents.start, contents.end - contents.start);
    struct live_item *item = add(live, &live->code, contents);
    struct live_item *module = item && module_id ? find(&live->modules, module_id - 1, 1) : NULL;
    if (module)
        join_ring(item, module);
}

static void move_code(struct live_code *live, const struct code_record *move)
{
    struct live_item *old = find(&live->code, move->code.method, 1);
    if (!old || old->end - old->start != move->code.size) {
        unload_code(live, move->code.address, move->code.size);
        return;
    }
    struct live_item moved = item_of(move, move->code.address, move->code.size);
    moved.record = old->record;
    moved.offsets = old->offsets;
    moved.frames = old->frames;
    struct jitagent_log_code fixed = {0};
    memcpy(&fixed, old->record + 1, offsetof(struct jitagent_log_code, method));
    discard(live, &live->code, old);
    load_code(live, moved, fixed.module);
}

static void change_module(struct live_code *live, const struct code_record *record)
{
    bool is_load = record->type == JITAGENT_LOG_MODULE_LOAD;
    uint64_t key = record->module.id - 1; /* no id is 0, and a range cannot hold the last number */
    struct live_item *module = find(&live->modules, key, 1);
    struct live_item *member = module && !is_load ? module->next_member : module;
    for (struct live_item *next; member != module; member = next) {
        next = member->next_member;
        discard(live, &live->code, member);
    }
    if (module && is_load)
        module->record = record->stored;
    else if (module)
        discard(live, &live->modules, module);
    else if (is_load)
        add(live, &live->modules, item_of(record, key, 1));
}

static void amend_code(struct live_code *live, const struct code_record *record)
{
    struct live_item *item = find(&live->code, record->code.address, 1);
    if (!item || item->start != record->code.address ||
        record->stored->fixed_size < sizeof record->code)
        return;
    if (record->type == JITAGENT_LOG_CODE_OFFSETS)
        item->offsets = record->stored;
    else if (record->type == JITAGENT_LOG_CODE_FRAMES)
        item->frames = record->stored;
    else if (item->end - item->start == record->code.size)
        item->bytes = record->stored;
}

static void note_groups(struct live_code *live, const struct code_record *record)
{
    if (record->event.type != JITAGENT_LOG_GROUPS_ARE_ON)
        return;
    struct live_item *earlier = find(&live->groups, 0, 1);
    if (earlier)
        discard(live, &live->groups, earlier);
    add(live, &live->groups, item_of(record, 0, 1));
}

void live_code_apply(struct live_code *live, const struct code_record *record)
{
    const struct jitagent_log_code *code = &record->code;
    switch (record->type) {
    case JITAGENT_LOG_MODULE_LOAD:
    case JITAGENT_LOG_MODULE_UNLOAD:
        if (record->module.id)
            change_module(live, record);
        break;
    case JITAGENT_LOG_CODE_LOAD:
        /* The fixed part is rewritten where code has moved, so it must be whole. */
        if (record->stored->fixed_size >= sizeof *code)
            load_code(live, item_of(record, code->address, code->size), code->module);
        break;
    case JITAGENT_LOG_CODE_UNLOAD: unload_code(live, code->address, code->size); break;
    case JITAGENT_LOG_CODE_MOVE: move_code(live, record); break;
    case JITAGENT_LOG_CODE_OFFSETS:
    case JITAGENT_LOG_CODE_FRAMES:
    case JITAGENT_LOG_CODE_BYTES: amend_code(live, record); break;
    case JITAGENT_LOG_EVENT: note_groups(live, record); break;
    default: break;
    }
}

/* With the item's time and, for code, its address. `record` may be NULL. */
static bool hand_out(const struct live_item *item, const struct jitagent_log_record *record,
                     bool (*take)(void *, const struct jitagent_log_record *), void *context)
{
    if (!record)
        return true;
    bool is_code = record->type != JITAGENT_LOG_MODULE_LOAD && record->type != JITAGENT_LOG_EVENT;
    const struct jitagent_log_code *logged = (const void *)(record + 1);
    bool has_moved = is_code && logged->address != item->start;
    if (record->time == item->time && !has_moved)
        return take(context, record);
    struct jitagent_log_record *copy = malloc(record->size);
    if (!copy)
        return false;
    memcpy(copy, record, record->size);
    struct jitagent_log_code *fixed = (void *)(copy + 1);
    if (has_moved && record->type == JITAGENT_LOG_CODE_LOAD && !fixed->first_address)
        fixed->first_address = fixed->address;
    if (has_moved)
        fixed->address = item->start;
    copy->time = item->time;
    copy->checksum = jitagent_log_checksum(copy, copy->size);
    bool is_taken = take(context, copy);
    free(copy);
    return is_taken;
}

bool live_code_each(const struct live_code *live,
                    bool (*take)(void *context, const struct jitagent_log_record *), void *context)
{
    bool is_whole = !live->out_of_memory;
    for (const struct live_item *item = live->oldest; item && is_whole; item = item->newer)
        is_whole = hand_out(item, item->record, take, context) &&
                   hand_out(item, item->offsets, take, context) &&
                   hand_out(item, item->frames, take, context) &&
                   hand_out(item, item->bytes, take, context);
    return is_whole;
}

void live_code_free(struct live_code *live)
{
    tdestroy(live->code, free);
    tdestroy(live->modules, free);
    tdestroy(live->groups, free);
    *live = (struct live_code){0};
}
