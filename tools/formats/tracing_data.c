/* The layout is that of trace-cmd's files of version 0.6, up to the saved command lines. */
#include "tools/formats/tracing_data.h"

#include "tools/base/memory.h"

#include <unistd.h>

#define MAGIC "\x17\x08\x44tracing"

struct builder {
    tracefs_reader *read_file;
    VECTOR(uint8_t) bytes;
};

static void add_number(struct builder *builder, uint64_t value, size_t width)
{
    vector_append(&builder->bytes, &value, width);
}

static void add_string(struct builder *builder, const char *string, size_t length)
{
    vector_append(&builder->bytes, string, length);
    vector_push(&builder->bytes, 0);
}

/* Its size in `width` bytes, then its contents. */
static void add_file(struct builder *builder, const char *path, size_t width)
{
    size_t size = 0;
    char *contents = builder->read_file(path, &size);
    add_number(builder, contents ? size : 0, width);
    if (contents)
        vector_append(&builder->bytes, contents, size);
    free(contents);
}

struct cursor tracing_data_collect(tracefs_reader *read_file, const char *const names[],
                                   size_t count)
{
    struct builder builder = {.read_file = read_file};
    add_string(&builder, MAGIC "0.6", strlen(MAGIC "0.6"));
    add_number(&builder, 0, 1); /* little-endian */
    add_number(&builder, sizeof(long), 1);
    add_number(&builder, (uint64_t)sysconf(_SC_PAGESIZE), 4);
    add_string(&builder, "header_page", strlen("header_page"));
    add_file(&builder, "events/header_page", 8);
    add_string(&builder, "header_event", strlen("header_event"));
    add_file(&builder, "events/header_event", 8);
    add_number(&builder, 0, 4); /* ftrace's own events */
    /* A system may come up any number of times, so each tracepoint is a group of its own. */
    add_number(&builder, count, 4);
    for (size_t i = 0; i < count; i++) {
        int system = (int)strcspn(names[i], ":");
        const char *event = names[i] + system + (names[i][system] == ':');
        char *path = format_string("events/%.*s/%.*s/format", system, names[i],
                                   (int)strcspn(event, ":"), event);
        add_string(&builder, names[i], (size_t)system);
        add_number(&builder, 1, 4);
        add_file(&builder, path, 8);
        free(path);
    }
    add_number(&builder, 0, 4); /* kernel symbols */
    add_file(&builder, "printk_formats", 4);
    add_number(&builder, 0, 8); /* command lines */
    return cursor_over(builder.bytes.items, builder.bytes.count);
}

static struct cursor take_sized(struct cursor *data, size_t width)
{
    uint64_t size = cursor_unsigned(data, width);
    struct cursor part = cursor_slice(data, data->at, size);
    cursor_take(data, size);
    return part;
}

static void read_formats(struct cursor *data, const char *system,
                         const struct tracing_data_handler *handler)
{
    for (uint32_t count = cursor_u32(data); count && !data->failed; count--) {
        struct cursor text = take_sized(data, 8);
        if (!text.failed)
            handler->format(handler->context, system, text);
    }
}

bool tracing_data_read(struct cursor data, const struct tracing_data_handler *handler)
{
    const uint8_t *magic = cursor_take(&data, strlen(MAGIC));
    if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
        return false;
    cursor_string(&data);  /* the version */
    cursor_take(&data, 6); /* byte order, size of a long, size of a page */
    for (int header = 0; header < 2; header++) {
        cursor_string(&data);
        take_sized(&data, 8);
    }
    read_formats(&data, "ftrace", handler);
    for (uint32_t count = cursor_u32(&data); count && !data.failed; count--)
        read_formats(&data, cursor_string(&data), handler);
    take_sized(&data, 4);
    struct cursor strings = take_sized(&data, 4);
    if (!strings.failed && handler->strings)
        handler->strings(handler->context, strings);
    return !data.failed;
}
