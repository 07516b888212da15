#include "common/dotnet/nettrace.h"

#include "common/basics.h"
#include "common/utf16.h"

#include <stdlib.h>

#define MAGIC "Nettrace\x14\0\0\0!FastSerialization.1"

enum {
    TAG_NOTHING = 1,
    TAG_BEGIN = 5,
    TAG_END = 6,
    TRACE_OBJECT_SIZE = 48,
    LARGEST_BLOCK = 16 << 20, /* the runtime's have 100 KB */
    BLOCK_IS_COMPRESSED = 1,
};

/* The parts of an event's header. One that is left out is as in the block's event before. */
enum {
    HAS_KIND = 0x01,
    HAS_SEQUENCE = 0x02,
    HAS_THREAD = 0x04,
    HAS_STACK = 0x08,
    HAS_ACTIVITY = 0x10,
    HAS_RELATED_ACTIVITY = 0x20,
    HAS_SIZE = 0x80,
};

struct stream {
    const struct nettrace_reader *reader;
    uint64_t position;
    uint32_t ids[256]; /* by the number that the stream gives a kind of event; 0 if not wanted */
};

struct event_header {
    uint64_t kind;
    uint64_t size;
};

static bool read_bytes(struct stream *stream, void *bytes, size_t size)
{
    stream->position += size;
    return stream->reader->read(stream->reader->context, bytes, size);
}

static uint8_t read_tag(struct stream *stream)
{
    uint8_t tag;
    return read_bytes(stream, &tag, 1) ? tag : 0;
}

static void read_event_header(struct cursor *block, struct event_header *header)
{
    uint8_t parts = cursor_u8(block);
    if (parts & HAS_KIND)
        header->kind = cursor_uleb128(block);
    /* The sequence number comes with its thread and processor, and the time is always there. */
    int numbers =
        (parts & HAS_SEQUENCE ? 3 : 0) + !!(parts & HAS_THREAD) + !!(parts & HAS_STACK) + 1;
    while (numbers--)
        cursor_uleb128(block);
    cursor_take(block, (parts & HAS_ACTIVITY ? 16 : 0) + (parts & HAS_RELATED_ACTIVITY ? 16 : 0));
    if (parts & HAS_SIZE)
        header->size = cursor_uleb128(block);
}

static void define_kind(struct stream *stream, struct cursor definition)
{
    char buffer[256];
    struct text provider = text_over(buffer, sizeof buffer);
    uint32_t kind = cursor_u32(&definition);
    text_add_utf16(&provider, &definition);
    if (kind < COUNT_OF(stream->ids) && strcmp(provider.data, stream->reader->provider) == 0)
        stream->ids[kind] = cursor_u32(&definition);
}

static bool take_events(struct stream *stream, struct cursor block, bool are_definitions)
{
    uint16_t header_size = cursor_u16(&block);
    if (!(cursor_u16(&block) & BLOCK_IS_COMPRESSED))
        return false;
    cursor_seek(&block, header_size);
    for (struct event_header header = {0}; cursor_left(&block);) {
        read_event_header(&block, &header);
        const uint8_t *payload = cursor_take(&block, header.size);
        if (payload && are_definitions)
            define_kind(stream, cursor_over(payload, header.size));
        else if (payload && header.kind < COUNT_OF(stream->ids) && stream->ids[header.kind])
            stream->reader->take_event(stream->reader->context, stream->ids[header.kind],
                                       cursor_over(payload, header.size));
    }
    return !block.failed;
}

static bool read_block(struct stream *stream, const char *type)
{
    uint32_t size;
    uint8_t padding[3];
    if (!read_bytes(stream, &size, sizeof size) || size > LARGEST_BLOCK ||
        !read_bytes(stream, padding, -stream->position % 4))
        return false;
    uint8_t *bytes = malloc(size + 1);
    bool is_whole = bytes && read_bytes(stream, bytes, size);
    bool has_definitions = strcmp(type, "MetadataBlock") == 0;
    if (is_whole && (has_definitions || strcmp(type, "EventBlock") == 0))
        is_whole = take_events(stream, cursor_over(bytes, size), has_definitions);
    free(bytes);
    return is_whole;
}

/* An object begins with its type, which is an object too. */
static bool read_object(struct stream *stream)
{
    struct {
        uint32_t version, oldest_reader, name_size;
    } type;
    uint8_t tags[2];
    char name[32] = "";
    uint8_t trace[TRACE_OBJECT_SIZE];
    if (!read_bytes(stream, tags, sizeof tags) || tags[0] != TAG_BEGIN || tags[1] != TAG_NOTHING ||
        !read_bytes(stream, &type, sizeof type) || type.name_size >= sizeof name ||
        !read_bytes(stream, name, type.name_size) || read_tag(stream) != TAG_END)
        return false;
    bool is_whole = strcmp(name, "Trace") == 0 ? read_bytes(stream, trace, sizeof trace)
                                               : read_block(stream, name);
    return is_whole && read_tag(stream) == TAG_END;
}

bool nettrace_read(const struct nettrace_reader *reader)
{
    struct stream stream = {.reader = reader};
    char magic[sizeof MAGIC - 1];
    if (!read_bytes(&stream, magic, sizeof magic) || memcmp(magic, MAGIC, sizeof magic) != 0)
        return false;
    uint8_t tag;
    while ((tag = read_tag(&stream)) == TAG_BEGIN) {
        if (!read_object(&stream))
            return false;
    }
    return tag == TAG_NOTHING;
}
