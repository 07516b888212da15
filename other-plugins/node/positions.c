#include "other-plugins/node/positions.h"

#include "common/basics.h"
#include "other-plugins/node/names.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    WAITING_BITS = 12,
    NAMED_BITS = 16,
    FIRST_CAPACITY = 14,
    MOST_POSITIONS = 1 << 16,
};

struct table {
    uint64_t key;
    uint32_t count;
    uint32_t capacity;
    struct position {
        uint32_t code_offset;
        uint32_t script_offset;
    } positions[];
};

/* Both forget a table when another takes its slot, which costs lines and bounds the memory. Whoever
 * takes a table out of a slot owns it, so the threads need no lock. */
static _Atomic(struct table *) waiting[1 << WAITING_BITS]; /* for its code, by address */
static _Atomic(struct table *) named[1 << NAMED_BITS];     /* of bytecode, by the function's name */

static size_t slot_of(uint64_t key, unsigned bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static void put(_Atomic(struct table *) *slots, unsigned bits, struct table *table, uint64_t key)
{
    table->key = key;
    free(atomic_exchange(&slots[slot_of(key, bits)], table));
}

static struct table *take(_Atomic(struct table *) *slots, unsigned bits, uint64_t key)
{
    struct table *table = atomic_exchange(&slots[slot_of(key, bits)], NULL);
    if (!table || table->key == key)
        return table;
    put(slots, bits, table, table->key);
    return NULL;
}

static uint64_t key_of_name(const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * UINT64_C(0x100000001b3);
    return hash;
}

/* `user_data` is this, because V8 keeps only the value that the first event leaves there. */
struct growing {
    struct table *table;
};

static void add_position(struct growing *growing, struct position position)
{
    struct table *table = growing->table;
    if (!table || table->count == table->capacity) {
        uint32_t count = table ? table->count : 0;
        uint32_t capacity = count ? 2 * count : FIRST_CAPACITY;
        table = count < MOST_POSITIONS ? realloc(table, sizeof *table + capacity * sizeof position)
                                       : NULL;
        if (!table) {
            if (count) /* the rest of the code has no line */
                growing->table->positions[count - 1].script_offset = UINT32_MAX;
            return;
        }
        *table = (struct table){.count = count, .capacity = capacity};
        growing->table = table;
    }
    table->positions[table->count++] = position;
}

void positions_take(struct v8_event *event)
{
    if (event->type == V8_POSITIONS_STARTED) {
        event->user_data = calloc(1, sizeof(struct growing));
        return;
    }
    struct growing *growing = event->user_data;
    if (growing && event->type == V8_POSITION_ADDED && !event->position.is_statement) {
        add_position(growing, (struct position){(uint32_t)event->position.code_offset,
                                                (uint32_t)event->position.script_offset});
    } else if (growing && event->type == V8_POSITIONS_ENDED) {
        if (growing->table)
            put(waiting, WAITING_BITS, growing->table, (uintptr_t)event->address);
        free(growing);
    }
}

void positions_name_bytecode(const struct v8_event *event, const char *name)
{
    struct table *table = take(waiting, WAITING_BITS, (uintptr_t)event->address);
    if (table)
        put(named, NAMED_BITS, table, key_of_name(name));
}

static int compare_script_offsets(const void *left, const void *right)
{
    uint32_t a = ((const struct position *)left)->script_offset;
    uint32_t b = ((const struct position *)right)->script_offset;
    return (a > b) - (a < b);
}

static struct jitagent_line *make_lines(const struct v8_event *event, struct jitagent_code *code,
                                        const struct table *table, struct table *own)
{
    size_t name_size = strlen(code->name) + 4;
    struct jitagent_line *lines = malloc(table->count * sizeof *lines + name_size);
    if (!lines)
        return NULL;
    struct text file = text_over((char *)(lines + table->count), name_size);
    if (!script_in_name(code->name, &file))
        return lines;
    uint32_t count = 0;
    qsort(own->positions, own->count, sizeof *own->positions, compare_script_offsets);
    for (const struct position *at = table->positions; at < table->positions + table->count; at++) {
        bool is_own = at->script_offset <= INT_MAX &&
                      bsearch(at, own->positions, own->count, sizeof *at, compare_script_offsets);
        int from_zero = is_own ? v8.line_of_offset(event->script, (int)at->script_offset) : -1;
        uint32_t line = from_zero < 0 ? 0 : (uint32_t)from_zero + 1;
        if (count && lines[count - 1].code_offset == at->code_offset)
            count--;
        if (!count || lines[count - 1].line != line)
            lines[count++] = (struct jitagent_line){at->code_offset, line, file.data};
    }
    code->lines = lines;
    code->line_count = count;
    return lines;
}

void *positions_add_lines(const struct v8_event *event, struct jitagent_code *code)
{
    struct table *table = take(waiting, WAITING_BITS, (uintptr_t)event->address);
    bool may_have_lines = table && event->script && code->kind == JITAGENT_KIND_OPTIMIZED;
    struct table *own = may_have_lines ? take(named, NAMED_BITS, key_of_name(code->name)) : NULL;
    struct jitagent_line *lines = own ? make_lines(event, code, table, own) : NULL;
    if (own)
        put(named, NAMED_BITS, own, own->key);
    free(table);
    return lines;
}
