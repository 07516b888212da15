#include "tools/merge/joins/tracepoints.h"

#include "tools/base/message.h"
#include "tools/base/scan.h"
#include "tools/formats/tracing_data.h"
#include "tools/merge/joins/tracepoint_text.h"

enum {
    COMMON_FIELDS_SIZE = 8,
    LARGEST_FORMAT = 1 << 20,
};

struct format {
    char *system;
    char *text;
};

struct tracepoints {
    VECTOR(struct format) formats;
    struct word_map format_of_id; /* plus one */
    /* Most samples repeat an earlier one's fields, so each distinct set is kept only once. */
    VECTOR(uint8_t) kept;
    struct word_map number_of_hash;
};

/* The number that follows the first `key` in `text`, or 0. */
static uint64_t number_after(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    uint64_t value = 0;
    if (at && (at += strlen(key)))
        scan_decimal(&at, &value);
    return value;
}

static void add_format(void *context, const char *system, struct cursor text)
{
    struct tracepoints *tracepoints = context;
    struct format format = {
        copy_string(system),
        format_string("%.*s", (int)SMALLER(text.size, LARGEST_FORMAT), (const char *)text.data),
    };
    vector_push(&tracepoints->formats, format);
    if (starts_with(format.text, "name: "))
        word_map_put(&tracepoints->format_of_id, number_after(format.text, "\nID: "),
                     tracepoints->formats.count);
}

struct tracepoints *tracepoints_open(struct cursor tracing_data, const struct warnings *warnings)
{
    struct tracepoints *tracepoints = allocate(1, sizeof *tracepoints);
    if (!tracing_data_read(tracing_data, &(struct tracing_data_handler){.context = tracepoints,
                                                                        .format = add_format}))
        warn_to(warnings,
                "the recording's descriptions of its tracepoints are missing or damaged, so some "
                "samples may have no fields");
    return tracepoints;
}

void tracepoints_close(struct tracepoints *tracepoints)
{
    if (!tracepoints)
        return;
    vector_each (format, &tracepoints->formats) {
        free(format->system);
        free(format->text);
    }
    vector_free(&tracepoints->formats);
    vector_free(&tracepoints->kept);
    word_map_free(&tracepoints->format_of_id);
    word_map_free(&tracepoints->number_of_hash);
    free(tracepoints);
}

static const struct format *find(const struct tracepoints *tracepoints, uint64_t id)
{
    uint64_t number = word_map_get(&tracepoints->format_of_id, id);
    return number ? &tracepoints->formats.items[number - 1] : NULL;
}

char *tracepoint_name(const struct tracepoints *tracepoints, uint64_t id)
{
    const struct format *format = find(tracepoints, id);
    if (!format)
        return NULL;
    const char *name = format->text + strlen("name: ");
    return format_string("%s:%.*s", format->system, (int)strcspn(name, "\n"), name);
}

uint32_t tracepoint_keep(struct tracepoints *tracepoints, uint64_t id, struct cursor raw)
{
    struct cursor head = raw;
    if (raw.size < COMMON_FIELDS_SIZE || raw.size > UINT16_MAX || cursor_u16(&head) != id ||
        !find(tracepoints, id))
        return 0;
    struct word_map *numbers = &tracepoints->number_of_hash;
    uint64_t hash = hash_bytes(raw.data + COMMON_FIELDS_SIZE, raw.size - COMMON_FIELDS_SIZE) + id;
    if (!word_map_get(numbers, hash)) {
        uint32_t size = (uint32_t)raw.size;
        vector_append(&tracepoints->kept, &size, sizeof size);
        vector_append(&tracepoints->kept, raw.data, raw.size);
        word_map_put(numbers, hash, numbers->count + 1);
    }
    return (uint32_t)word_map_get(numbers, hash);
}

void tracepoints_finish(struct tracepoints *tracepoints, struct cursor tracing_data,
                        struct symbolizer *symbolizer)
{
    size_t count = tracepoints ? tracepoints->number_of_hash.count : 0;
    if (!count)
        return;
    uint32_t *strings = allocate(count + 1, sizeof *strings);
    struct cursor kept = cursor_over(tracepoints->kept.items, tracepoints->kept.count);
    if (tracepoint_text_print(tracing_data, kept, count, symbolizer, strings + 1) < count)
        warn_to(
            symbolizer->warnings,
            "libtraceevent failed on the recording's tracepoints, so some samples have no fields");
    vector_each (sample, &symbolizer->profile->samples)
        sample->details = strings[sample->details];
    free(strings);
}

/* Its line is "field:TYPE NAME[LENGTH]; offset:N; size:N; signed:N;". */
struct raw_field tracepoint_field(const struct tracepoints *tracepoints, uint64_t id,
                                  const char *name)
{
    const struct format *format = find(tracepoints, id);
    size_t length = strlen(name);
    for (const char *line = format ? format->text : ""; (line = strstr(line, "\tfield:")); line++) {
        const char *end = line + strcspn(line, ";\n");
        if (end[-1] == ']')
            end = memrchr(line, '[', (size_t)(end - line));
        if (end && (size_t)(end - line) > length && *(end - length - 1) == ' ' &&
            memcmp(end - length, name, length) == 0)
            return (struct raw_field){(uint32_t)number_after(end, "offset:"),
                                      (uint32_t)number_after(end, "size:"),
                                      starts_with(line, "\tfield:__data_loc")};
    }
    return (struct raw_field){0};
}

struct cursor raw_field_bytes(struct raw_field field, struct cursor raw)
{
    struct cursor bytes = cursor_slice(&raw, field.offset, field.size);
    if (!field.is_indirect)
        return bytes;
    uint16_t offset = cursor_u16(&bytes);
    return cursor_slice(&raw, offset, cursor_u16(&bytes));
}
