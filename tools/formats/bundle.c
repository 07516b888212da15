#include "tools/formats/bundle.h"

/* In the program's data, right after the offset of the list: the SHA-256 of ".net core bundle". */
static const uint8_t signature[] = {
    0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38, 0x72, 0x7b, 0x93, 0x02, 0x14, 0xd7, 0xa0, 0x32,
    0x13, 0xf5, 0xb9, 0xe6, 0xef, 0xae, 0x33, 0x18, 0xee, 0x3b, 0x2d, 0xce, 0x24, 0xb3, 0x6a, 0xae};

enum {
    FIRST_WITH_SETTINGS = 2,
    FIRST_WITH_COMPRESSION = 6,
    SETTINGS_SIZE = 40,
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
        entry.size = cursor_u64(&list);
        bool is_compressed = version >= FIRST_WITH_COMPRESSION && cursor_u64(&list);
        cursor_u8(&list);
        entry.name = read_string(&list);
        if (!list.failed && !is_compressed && entry.size &&
            !cursor_slice(&file, entry.offset, entry.size).failed)
            handler(context, &entry);
    }
}
