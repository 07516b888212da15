#include "tools/merge/names/glue_notes.h"

#include "tools/formats/trace.h"

#include <inttypes.h>

static uint64_t helper_key(const char *build_id, uint64_t address)
{
    return hash_bytes(build_id, strlen(build_id)) ^ address;
}

static void take_stub(void *context, const char *value)
{
    struct glue_notes *notes = context;
    struct stub_note note = {0};
    uint32_t pid;
    uint64_t address;
    int kind_at = 0;
    if (sscanf(value, "%" SCNu32 " %" SCNu64 " %" SCNx64 " %" SCNx64 " %n", &pid, &note.time,
               &address, &note.target, &kind_at) != 4)
        return;
    if (strcmp(value + kind_at, GLUE_UNKNOWN_STUB) != 0)
        note.kind = strings_intern(&notes->names, value + kind_at);
    uint64_t key = hash_word(pid) ^ address;
    note.earlier = (uint32_t)word_map_get(&notes->last_stubs, key);
    vector_push(&notes->stubs, note);
    word_map_put(&notes->last_stubs, key, notes->stubs.count);
}

static void take_helper(void *context, const char *value)
{
    struct glue_notes *notes = context;
    char build_id[BUILD_ID_TEXT_SIZE];
    uint64_t address;
    int name_at = 0;
    if (sscanf(value, "%40s %" SCNx64 " %n", build_id, &address, &name_at) == 2 && value[name_at])
        word_map_put(&notes->helpers, helper_key(build_id, address),
                     strings_intern(&notes->names, value + name_at));
}

void glue_notes_read(struct glue_notes *notes, const char *trace)
{
    trace_each_line(trace, TRACE_GLUE, GLUE_STUB, take_stub, notes);
    trace_each_line(trace, TRACE_GLUE, GLUE_HELPER, take_helper, notes);
}

void glue_notes_free(struct glue_notes *notes)
{
    strings_free(&notes->names);
    vector_free(&notes->stubs);
    word_map_free(&notes->last_stubs);
    word_map_free(&notes->helpers);
}

static bool is_code(const struct process *process, uint64_t address)
{
    struct site site;
    return process_find(process, address, &site) && (site.code || !site.module->is_memory);
}

/* The recorder reads a stub later than its sample, when it may already lead to a newer version of
 * the method. Until that code exists, the note before still holds. */
static const struct stub_note *note_in_force(const struct glue_notes *notes,
                                             const struct process *process,
                                             const struct stub_note *note)
{
    if (!note->earlier || !note->target || is_code(process, note->target))
        return note;
    const struct stub_note *before = &notes->stubs.items[note->earlier - 1];
    return before->kind == note->kind && before->time >= process->start_time ? before : note;
}

const struct stub_note *glue_notes_stub(const struct glue_notes *notes,
                                        const struct process *process, uint64_t address,
                                        uint64_t time)
{
    uint64_t number = word_map_get(&notes->last_stubs, hash_word(process->pid) ^ address);
    while (number && notes->stubs.items[number - 1].time > time)
        number = notes->stubs.items[number - 1].earlier;
    const struct stub_note *note = number ? &notes->stubs.items[number - 1] : NULL;
    return note && note->kind && note->time >= process->start_time
               ? note_in_force(notes, process, note)
               : NULL;
}

const char *glue_notes_helper(const struct glue_notes *notes, const struct build_id *build_id,
                              uint64_t address)
{
    char text[BUILD_ID_TEXT_SIZE];
    build_id_format(build_id, text);
    uint32_t name = (uint32_t)word_map_get(&notes->helpers, helper_key(text, address));
    return name ? strings_at(&notes->names, name) : NULL;
}
