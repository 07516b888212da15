#include "tools/report/history/join_tables.h"

/* Items are alike if their first `compared` bytes are. Returns `count` for a new one, which the
 * caller then appends. */
static uint32_t find_item(struct hash_index *index, const void *items, size_t count, size_t size,
                          const void *item, size_t compared)
{
    uint32_t hash = (uint32_t)hash_bytes(item, compared);
    uint32_t number;
    for (size_t probe = 0; (number = hash_index_next(index, hash, &probe));) {
        if (memcmp((const char *)items + number * size, item, compared) == 0)
            return number;
    }
    hash_index_reserve(index, 1);
    hash_index_add(index, hash, (uint32_t)count);
    return (uint32_t)count;
}

struct copier {
    struct profile *whole;
    struct table_indexes *indexes;
    const struct profile *part;
    struct renumbering numbers;
};

/* Gives item `i` of the part's table its number, with `item` as what it has become. */
#define COPY_ONCE(copier, table, i, item, compared)                                                \
    do {                                                                                           \
        (copier)->numbers.table[i] =                                                               \
            find_item(&(copier)->indexes->table, (copier)->whole->table.items,                     \
                      (copier)->whole->table.count, sizeof(item), &(item), compared);              \
        if ((copier)->numbers.table[i] == (copier)->whole->table.count)                            \
            vector_push(&(copier)->whole->table, item);                                            \
    } while (0)

static void copy_places(struct copier *copier)
{
    const uint32_t *strings = copier->numbers.strings;
    for (size_t i = 1; i < copier->part->modules.count; i++) {
        struct profile_module module = copier->part->modules.items[i];
        module.name = strings[module.name];
        module.path = strings[module.path];
        module.build_id = strings[module.build_id];
        COPY_ONCE(copier, modules, i, module, sizeof module);
    }
    for (size_t i = 1; i < copier->part->positions.count; i++) {
        struct profile_position position = copier->part->positions.items[i];
        position.function = strings[position.function];
        position.file = strings[position.file];
        position.text = strings[position.text];
        position.caller = copier->numbers.positions[position.caller];
        position.module = copier->numbers.modules[position.module];
        COPY_ONCE(copier, positions, i, position, sizeof position);
    }
}

/* Code has a listing only in the parts in which it was sampled. */
static void copy_listing(struct copier *copier, const struct profile_code *from,
                         struct profile_code *to)
{
    struct profile *whole = copier->whole;
    if (from->byte_count && !to->byte_count) {
        to->first_byte = (uint32_t)whole->bytes.count;
        to->byte_count = from->byte_count;
        vector_append(&whole->bytes, copier->part->bytes.items + from->first_byte,
                      from->byte_count);
    }
    if (from->mark_count <= to->mark_count)
        return;
    to->first_mark = (uint32_t)whole->marks.count;
    to->mark_count = from->mark_count;
    for (uint32_t i = 0; i < from->mark_count; i++) {
        struct profile_mark mark = copier->part->marks.items[from->first_mark + i];
        mark.position = copier->numbers.positions[mark.position];
        mark.target = copier->numbers.codes[mark.target];
        vector_push(&whole->marks, mark);
    }
}

static void copy_code(struct copier *copier)
{
    const struct profile *part = copier->part;
    const struct renumbering *numbers = &copier->numbers;
    for (size_t i = 1; i < part->codes.count; i++) {
        struct profile_code code = part->codes.items[i];
        code.name = numbers->strings[code.name];
        code.tier = numbers->strings[code.tier];
        code.module = numbers->modules[code.module];
        code.first_byte = code.byte_count = code.first_mark = code.mark_count = 0;
        COPY_ONCE(copier, codes, i, code, offsetof(struct profile_code, first_byte));
    }
    for (size_t i = 1; i < part->codes.count; i++)
        copy_listing(copier, &part->codes.items[i], &copier->whole->codes.items[numbers->codes[i]]);
    for (size_t i = 1; i < part->frames.count; i++) {
        struct profile_frame frame = part->frames.items[i];
        frame.code = numbers->codes[frame.code];
        frame.position = numbers->positions[frame.position];
        COPY_ONCE(copier, frames, i, frame, sizeof frame);
    }
}

static void copy_threads(struct copier *copier)
{
    for (size_t i = 1; i < copier->part->processes.count; i++) {
        const struct profile_process *given = &copier->part->processes.items[i];
        struct profile_process process = {.pid = given->pid,
                                          .name = copier->numbers.strings[given->name]};
        COPY_ONCE(copier, processes, i, process, sizeof process);
    }
    for (size_t i = 1; i < copier->part->threads.count; i++) {
        struct profile_thread thread = copier->part->threads.items[i];
        thread.process = copier->numbers.processes[thread.process];
        thread.name = copier->numbers.strings[thread.name];
        COPY_ONCE(copier, threads, i, thread, sizeof thread);
    }
}

static uint32_t *copy_tree(struct tree *whole, const struct tree *part, const uint32_t *labels)
{
    uint32_t *nodes = allocate(part->nodes.count, sizeof *nodes);
    for (size_t i = 1; i < part->nodes.count; i++)
        nodes[i] = tree_add_child(whole, nodes[part->nodes.items[i].parent],
                                  labels[part->nodes.items[i].label]);
    return nodes;
}

struct renumbering join_tables(struct profile *whole, struct table_indexes *indexes,
                               const struct profile *part)
{
    struct copier copier = {
        whole, indexes, part,
        .numbers = {
            .strings = allocate(strings_count(&part->strings), sizeof(uint32_t)),
            .modules = allocate(part->modules.count, sizeof(uint32_t)),
            .positions = allocate(part->positions.count, sizeof(uint32_t)),
            .codes = allocate(part->codes.count, sizeof(uint32_t)),
            .frames = allocate(part->frames.count, sizeof(uint32_t)),
            .processes = allocate(part->processes.count, sizeof(uint32_t)),
            .threads = allocate(part->threads.count, sizeof(uint32_t)),
        }};
    for (uint32_t i = 1; i < strings_count(&part->strings); i++)
        copier.numbers.strings[i] = profile_intern(whole, profile_string(part, i));
    copy_places(&copier);
    copy_code(&copier);
    copy_threads(&copier);
    copier.numbers.stacks = copy_tree(&whole->stacks, &part->stacks, copier.numbers.frames);
    copier.numbers.labels =
        copy_tree(&whole->label_sets, &part->label_sets, copier.numbers.strings);
    return copier.numbers;
}

void renumbering_free(struct renumbering *numbers)
{
    uint32_t *all[] = {numbers->strings, numbers->modules,   numbers->positions,
                       numbers->codes,   numbers->frames,    numbers->stacks,
                       numbers->threads, numbers->processes, numbers->labels};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        free(all[i]);
}

void table_indexes_free(struct table_indexes *indexes)
{
    struct hash_index *all[] = {&indexes->modules, &indexes->positions, &indexes->codes,
                                &indexes->frames,  &indexes->processes, &indexes->threads};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        hash_index_free(all[i]);
}
