#include "tools/formats/bundle.h"

#include <stdlib.h>
#include <zlib.h>

/* In the program's data, right after the offset of the list: the SHA-256 of ".net core bundle". */
static const uint8_t signature[] = {
    0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38, 0x72, 0x7b, 0x93, 0x02, 0x14, 0xd7, 0xa0, 0x32,
    0x13, 0xf5, 0xb9, 0xe6, 0xef, 0xae, 0x33, 0x18, 0xee, 0x3b, 0x2d, 0xce, 0x24, 0xb3, 0x6a, 0xae};

enum {
    FIRST_WITH_SETTINGS = 2,
    FIRST_WITH_COMPRESSION = 6,
    SETTINGS_SIZE = 40,
    LARGEST_INFLATED_SIZE = 1 << 30,
    BEST_DEFLATE_RATIO = 1032,
};

static struct cursor read_string(struct cursor *list)
{
    uint64_t length = cursor_u8(list);
    if (length & 0x80)
        length = (length & 0x7f) | (uint64_t)cursor_u8(list) << 7;
    struct cursor string = cursor_slice(list, list->at, length);
    cursor_take(list, length);
    return string;
}

void bundle_each_entry(struct cursor file, bundle_handler *handler, void *context)
{
    const uint8_t *found =
        file.size > 8 ? memmem(file.data + 8, file.size - 8, signature, sizeof signature) : NULL;
    if (!found)
        return;
    struct cursor list = file;
    cursor_seek(&list, (uint64_t)(found - file.data) - 8);
    uint64_t start = cursor_u64(&list);
    cursor_seek(&list, start);
    uint32_t version = cursor_u32(&list);
    cursor_u32(&list);
    uint32_t count = start ? cursor_u32(&list) : 0;
    read_string(&list);
    cursor_take(&list, version >= FIRST_WITH_SETTINGS ? SETTINGS_SIZE : 0);
    for (uint32_t i = 0; i < count && !list.failed; i++) {
        struct bundle_entry entry;
        entry.offset = cursor_u64(&list);
        uint64_t size = cursor_u64(&list);
        uint64_t compressed_size = version >= FIRST_WITH_COMPRESSION ? cursor_u64(&list) : 0;
        entry.size = compressed_size ? compressed_size : size;
        entry.inflated_size = compressed_size ? size : 0;
        cursor_u8(&list);
        entry.name = read_string(&list);
        if (!list.failed && size && !cursor_slice(&file, entry.offset, entry.size).failed)
            handler(context, &entry);
    }
}

uint8_t *bundle_inflate(struct cursor file, const struct bundle_entry *entry)
{
    struct cursor stored = cursor_slice(&file, entry->offset, entry->size);
    if (stored.failed || entry->inflated_size > LARGEST_INFLATED_SIZE ||
        entry->inflated_size / BEST_DEFLATE_RATIO > stored.size)
        return NULL;
    uint8_t *contents = malloc(entry->inflated_size);
    z_stream stream = {
        .next_in = (Bytef *)stored.data,
        .avail_in = (uInt)stored.size,
        .next_out = contents,
        .avail_out = (uInt)entry->inflated_size,
    };
    bool is_whole = contents && inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                    inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out;
    inflateEnd(&stream);
    if (is_whole)
        return contents;
    free(contents);
    return NULL;
}
