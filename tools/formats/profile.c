#include "tools/formats/profile.h"

#include "tools/base/files.h"
#include "tools/base/mapped_file.h"

#include <errno.h>
#include <stddef.h>
#include <zstd.h>

#define PROFILE_MAGIC "JITAGPRO"

enum {
    PROFILE_VERSION = 2,
    SUMMARY_TAG = 1,
    /* zstd cannot do better than this, so a section that claims more is damaged. */
    BEST_COMPRESSION = 1 << 16,
};

struct section_header {
    uint32_t tag;
    uint32_t item_size;
    uint64_t count;
    uint64_t stored_size;
};

/* Any VECTOR. It is copied in and out, because the vectors' types differ. */
struct any_vector {
    void *items;
    size_t count;
    size_t capacity;
};

#define TABLE(tag, member, has_blank)                                                              \
    {                                                                                              \
        tag, sizeof *((struct profile *)0)->member.items, offsetof(struct profile, member),        \
            has_blank                                                                              \
    }

static const struct table {
    uint32_t tag;
    uint32_t item_size;
    size_t offset;
    bool has_blank;
} tables[] = {
    TABLE(2, strings.bytes, false),
    TABLE(3, notes, false),
    TABLE(4, events, true),
    TABLE(5, modules, true),
    TABLE(6, codes, true),
    TABLE(7, positions, true),
    TABLE(8, frames, true),
    TABLE(9, stacks.nodes, true),
    TABLE(10, processes, true),
    TABLE(11, threads, true),
    TABLE(12, samples, false),
    TABLE(13, bytes, false),
    TABLE(14, marks, false),
    TABLE(15, runtime_events, false),
    TABLE(16, fields, false),
    TABLE(17, schedules, false),
    TABLE(18, label_sets.nodes, true),
    TABLE(19, requests, false),
    TABLE(20, throttlings, false),
    TABLE(21, scopes, false),
};

static struct any_vector get_table(const struct profile *profile, const struct table *table)
{
    struct any_vector vector;
    memcpy(&vector, (const char *)profile + table->offset, sizeof vector);
    return vector;
}

static void set_table(struct profile *profile, const struct table *table, void *items, size_t count)
{
    free(get_table(profile, table).items);
    struct any_vector vector = {items, count, count};
    memcpy((char *)profile + table->offset, &vector, sizeof vector);
}

void profile_init(struct profile *profile)
{
    *profile = (struct profile){0};
    for (const struct table *table = tables; table < tables + COUNT_OF(tables); table++) {
        if (table->has_blank)
            set_table(profile, table, allocate(1, table->item_size), 1);
    }
}

void profile_free(struct profile *profile)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        set_table(profile, &tables[i], NULL, 0);
    vector_free(&profile->code_origins);
    vector_free(&profile->position_origins);
    vector_free(&profile->position_roots);
    vector_free(&profile->module_roots);
    strings_free(&profile->strings);
    tree_free(&profile->stacks);
    tree_free(&profile->label_sets);
}

uint32_t profile_add_bare_frame(struct profile *profile, uint32_t name)
{
    vector_push(&profile->frames, (struct profile_frame){.code = (uint32_t)profile->codes.count,
                                                         .il_offset = NO_IL_OFFSET});
    vector_push(&profile->codes, (struct profile_code){.name = name});
    return (uint32_t)profile->frames.count - 1;
}

const struct profile_field *event_field(const struct profile *profile,
                                        const struct profile_runtime_event *event, const char *name)
{
    for (uint32_t i = 0; i < event->field_count; i++) {
        const struct profile_field *field = &profile->fields.items[event->first_field + i];
        if (strcmp(profile_string(profile, field->name), name) == 0)
            return field;
    }
    return NULL;
}

const char *code_kind_name(unsigned kind)
{
    static const char *const names[CODE_KIND_COUNT] = {
        [CODE_UNKNOWN] = "unknown",
        [CODE_BASELINE] = "Tier0",
        [CODE_OPTIMIZED] = "optimised",
        [CODE_PRECOMPILED] = "ReadyToRun or AOT",
        [CODE_STUB] = "stub",
        [CODE_JIT_COMPILER] = "JIT compiler",
        [CODE_RUNTIME] = "runtime",
        [CODE_NATIVE] = "native",
        [CODE_KERNEL] = "kernel",
        [CODE_OTHER_JIT] = "other JIT code",
        [CODE_INTERPRETED] = "interpreter",
        [CODE_UNSAMPLED] = "unsampled",
        [CODE_GC] = "GC",
    };
    return names[kind < CODE_KIND_COUNT ? kind : CODE_UNKNOWN];
}

static void write_section(FILE *file, ZSTD_CCtx *deflater, struct section_header header,
                          const void *items)
{
    size_t size = header.count * header.item_size;
    size_t bound = ZSTD_compressBound(size);
    void *stored = allocate_raw(bound);
    size_t stored_size = ZSTD_compress2(deflater, stored, bound, items, size);
    header.stored_size = ZSTD_isError(stored_size) ? 0 : stored_size;
    fwrite(&header, sizeof header, 1, file);
    fwrite(stored, 1, header.stored_size, file);
    free(stored);
}

bool profile_write(const struct profile *profile, const char *path, struct error *error)
{
    struct output_file output;
    if (!output_open(&output, path, error))
        return false;
    ZSTD_CCtx *deflater = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(deflater, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(deflater, ZSTD_c_checksumFlag, 1);
    const uint32_t version_and_count[] = {PROFILE_VERSION, 1 + COUNT_OF(tables)};
    fwrite(PROFILE_MAGIC, 8, 1, output.stream);
    fwrite(version_and_count, sizeof version_and_count, 1, output.stream);
    write_section(output.stream, deflater,
                  (struct section_header){SUMMARY_TAG, sizeof profile->summary, 1, 0},
                  &profile->summary);
    for (const struct table *table = tables; table < tables + COUNT_OF(tables); table++) {
        struct any_vector vector = get_table(profile, table);
        write_section(output.stream, deflater,
                      (struct section_header){table->tag, table->item_size, vector.count, 0},
                      vector.items);
    }
    ZSTD_freeCCtx(deflater);
    return output_finish(&output, error);
}

/* Returns the items at our own size for them, or NULL. */
static void *inflate_section(const struct section_header *header, const uint8_t *stored,
                             size_t item_size)
{
    if (header->item_size == 0 || header->count > UINT32_MAX)
        return NULL;
    uint64_t size = header->count * header->item_size;
    if (size / BEST_COMPRESSION > header->stored_size ||
        ZSTD_getFrameContentSize(stored, header->stored_size) != size)
        return NULL;
    char *items = allocate_raw(size);
    if (ZSTD_decompress(items, size, stored, header->stored_size) != size) {
        free(items);
        return NULL;
    }
    if (header->item_size == item_size)
        return items;
    char *resized = allocate(header->count, item_size);
    for (size_t i = 0; i < header->count; i++)
        memcpy(resized + i * item_size, items + i * header->item_size,
               SMALLER(item_size, header->item_size));
    free(items);
    return resized;
}

static bool read_section(struct profile *profile, struct cursor *bytes)
{
    struct section_header header;
    cursor_copy(bytes, &header, sizeof header);
    const uint8_t *stored = cursor_take(bytes, header.stored_size);
    if (!stored)
        return false;
    if (header.tag == SUMMARY_TAG) {
        struct profile_summary *summary =
            header.count == 1 ? inflate_section(&header, stored, sizeof *summary) : NULL;
        if (!summary)
            return false;
        profile->summary = *summary;
        free(summary);
    }
    for (const struct table *table = tables; table < tables + COUNT_OF(tables); table++) {
        if (table->tag != header.tag)
            continue;
        void *items = header.count >= table->has_blank
                          ? inflate_section(&header, stored, table->item_size)
                          : NULL;
        if (!items)
            return false;
        set_table(profile, table, items, header.count);
    }
    return true;
}

static bool strings_are_in_range(const struct profile *profile)
{
    uint64_t highest = LARGER(profile->summary.command, profile->summary.architecture);
    vector_each (note, &profile->notes)
        highest = LARGER(highest, *note);
    vector_each (event, &profile->events)
        highest = LARGER(highest, event->name);
    vector_each (module, &profile->modules)
        highest = LARGER(LARGER(highest, module->name), LARGER(module->path, module->build_id));
    vector_each (code, &profile->codes)
        highest = LARGER(highest, LARGER(code->name, code->tier));
    vector_each (position, &profile->positions)
        highest =
            LARGER(LARGER(highest, position->text), LARGER(position->function, position->file));
    vector_each (scope, &profile->scopes)
        highest = LARGER(highest, LARGER(scope->type, scope->name_space));
    vector_each (process, &profile->processes)
        highest = LARGER(highest, LARGER(process->name, process->attributes));
    vector_each (thread, &profile->threads)
        highest = LARGER(highest, thread->name);
    vector_each (event, &profile->runtime_events)
        highest = LARGER(highest, event->name);
    vector_each (field, &profile->fields)
        highest =
            LARGER(LARGER(highest, field->name), field->type == FIELD_TEXT ? field->value : 0);
    vector_each (sample, &profile->samples)
        highest = LARGER(highest, sample->details);
    vector_each (node, &profile->label_sets.nodes)
        highest = LARGER(highest, node->label);
    return highest < strings_count(&profile->strings);
}

static bool references_are_in_range(const struct profile *profile)
{
    bool good = strings_are_in_range(profile);
    vector_each (code, &profile->codes)
        good &= code->module < profile->modules.count &&
                (uint64_t)code->first_byte + code->byte_count <= profile->bytes.count &&
                (uint64_t)code->first_mark + code->mark_count <= profile->marks.count;
    vector_each (mark, &profile->marks)
        good &= mark->position < profile->positions.count && mark->target < profile->codes.count;
    vector_each (position, &profile->positions)
        good &= (!position->caller || position->caller < position - profile->positions.items) &&
                position->module < profile->modules.count;
    vector_each (frame, &profile->frames)
        good &= frame->code < profile->codes.count && frame->position < profile->positions.count;
    vector_each (node, &profile->stacks.nodes)
        good &= (!node->parent || node->parent < node - profile->stacks.nodes.items) &&
                node->label < profile->frames.count;
    vector_each (thread, &profile->threads)
        good &= thread->process < profile->processes.count;
    vector_each (sample, &profile->samples)
        good &= sample->stack < profile->stacks.nodes.count &&
                sample->thread < profile->threads.count && sample->event < profile->events.count &&
                sample->origin < ORIGIN_COUNT;
    vector_each (event, &profile->events)
        good &= event->view < VIEW_COUNT;
    vector_each (event, &profile->runtime_events)
        good &= event->stack < profile->stacks.nodes.count &&
                event->thread < profile->threads.count &&
                (uint64_t)event->first_field + event->field_count <= profile->fields.count;
    vector_each (node, &profile->label_sets.nodes)
        good &= !node->parent || node->parent < node - profile->label_sets.nodes.items;
    vector_each (sample, &profile->samples)
        good &= sample->labels < profile->label_sets.nodes.count;
    vector_each (event, &profile->runtime_events)
        good &= event->labels < profile->label_sets.nodes.count;
    vector_each (sample, &profile->samples)
        good &= sample->logical_stack < profile->stacks.nodes.count;
    vector_each (request, &profile->requests)
        good &= request->labels < profile->label_sets.nodes.count && request->weight >= 0 &&
                request->weight < 1e12 && request->thread < profile->threads.count;
    vector_each (schedule, &profile->schedules)
        good &= schedule->thread < profile->threads.count;
    return good;
}

bool profile_parse(struct profile *profile, const char *path, struct cursor bytes,
                   struct error *error)
{
    profile_init(profile);
    const uint8_t *magic = cursor_take(&bytes, 8);
    if (!magic || memcmp(magic, PROFILE_MAGIC, 8) != 0)
        return error_set(
            error, "%s: no profile starts at offset 0; make it again with jitagent-merge", path);
    uint32_t version = cursor_u32(&bytes);
    uint32_t section_count = cursor_u32(&bytes);
    if (version > PROFILE_VERSION)
        return error_set(error, "%s: profile version %u needs a newer jitagent", path, version);
    for (uint32_t i = 0; i < LARGER(section_count, 1); i++) {
        size_t offset = bytes.at;
        if (!read_section(profile, &bytes))
            return error_set(error,
                             "%s: cut or damaged at offset %zu; make it again with jitagent-merge",
                             path, offset);
    }
    strings_reindex(&profile->strings);
    if (!references_are_in_range(profile))
        return error_set(
            error, "%s: its tables do not fit together; make it again with jitagent-merge", path);
    profile_compare_periods(profile);
    return true;
}

/* The sections' own checksums tell if the gzip data around them is cut. */
static bool open_profile(struct mapped_file *file, const char *path)
{
    return mapped_file_open(file, path) && mapped_file_unzip(file, PROFILE_MAGIC, &(bool){true});
}

bool profile_read(struct profile *profile, const char *path, struct error *error)
{
    struct mapped_file file;
    if (!open_profile(&file, path)) {
        error_set(error, "cannot read %s: %s", path, strerror(errno));
        mapped_file_close(&file);
        profile_init(profile);
        return false;
    }
    bool parsed = profile_parse(profile, path, mapped_file_cursor(&file), error);
    mapped_file_close(&file);
    return parsed;
}

bool profile_read_summary(struct profile_summary *summary, const char *path)
{
    struct mapped_file file;
    struct profile profile = {0};
    bool was_read = open_profile(&file, path);
    struct cursor bytes = mapped_file_cursor(&file);
    const uint8_t *header = cursor_take(&bytes, 16);
    was_read = was_read && header && memcmp(header, PROFILE_MAGIC, 8) == 0 &&
               read_section(&profile, &bytes);
    *summary = profile.summary;
    profile_free(&profile);
    mapped_file_close(&file);
    return was_read;
}

bool path_is_profile(const char *path)
{
    struct stat status;
    struct mapped_file file;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    bool has_magic =
        open_profile(&file, path) && file.size >= 8 && memcmp(file.data, PROFILE_MAGIC, 8) == 0;
    mapped_file_close(&file);
    return has_magic;
}
