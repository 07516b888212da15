#include "other-plugins/gdb/frames.h"

/* DW_EH_PE_*: how a pointer is stored, and what it counts from. */
enum {
    POINTER_FORMAT = 0x0f,
    POINTER_WORD = 0x00,
    POINTER_UNSIGNED_4 = 0x03,
    POINTER_UNSIGNED_8 = 0x04,
    POINTER_SIGNED_4 = 0x0b,
    POINTER_SIGNED_8 = 0x0c,
    POINTER_FROM_ITSELF = 0x10,
};

struct description {
    uint64_t address;
    size_t offset;
    size_t common_offset; /* of its CIE */
};

/* The entry at `offset` with its length, which the result has been moved past. */
static struct cursor entry_at(const struct section_copy *section, uint64_t offset)
{
    struct cursor whole = cursor_over(section->data, section->size);
    struct cursor head = cursor_from(&whole, offset);
    struct cursor entry = cursor_slice(&whole, offset, sizeof(uint32_t) + cursor_u32(&head));
    cursor_u32(&entry);
    return entry;
}

static uint64_t read_pointer(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & POINTER_FORMAT) {
    case POINTER_WORD:
    case POINTER_UNSIGNED_8:
    case POINTER_SIGNED_8: return cursor_u64(cursor);
    case POINTER_UNSIGNED_4: return cursor_u32(cursor);
    case POINTER_SIGNED_4: return (uint64_t)(int32_t)cursor_u32(cursor);
    default: cursor->failed = true; return 0;
    }
}

/* How the FDEs of this CIE store their addresses. False if that is beyond us. */
static bool read_encoding(struct cursor common, uint8_t *encoding)
{
    *encoding = POINTER_WORD;
    bool is_common = cursor_u32(&common) == 0;
    uint8_t version = cursor_u8(&common);
    const char *letters = cursor_string(&common);
    cursor_uleb128(&common); /* the alignments of code and data, and the return address's column */
    cursor_sleb128(&common);
    cursor_uleb128(&common);
    for (; *letters; letters++) {
        if (*letters == 'R')
            *encoding = cursor_u8(&common);
        else if (*letters == 'P')
            read_pointer(&common, cursor_u8(&common));
        else if (*letters == 'z')
            cursor_uleb128(&common);
        else if (*letters == 'L')
            cursor_u8(&common);
        else if (*letters != 'S')
            return false;
    }
    return is_common && (version == 1 || version == 3) && !common.failed &&
           (*encoding & ~POINTER_FORMAT) <= POINTER_FROM_ITSELF;
}

static int compare_descriptions(const void *left, const void *right)
{
    const struct description *a = left;
    const struct description *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

void frames_read(struct frames *frames, const struct object *object)
{
    *frames = (struct frames){.section = object_relocated_section(object, ".eh_frame")};
    const struct section_copy *section = &frames->section;
    struct cursor entry;
    for (size_t offset = 0; entry = entry_at(section, offset), cursor_left(&entry);
         offset += entry.size) {
        struct description description = {.offset = offset, .common_offset = offset + entry.at};
        uint32_t distance = cursor_u32(&entry);
        description.common_offset -= distance;
        uint8_t encoding;
        if (!distance || !read_encoding(entry_at(section, description.common_offset), &encoding))
            continue;
        uint64_t base = encoding & POINTER_FROM_ITSELF ? section->address + offset + entry.at : 0;
        description.address = base + read_pointer(&entry, encoding);
        if (!entry.failed)
            list_add(&frames->descriptions, &description, sizeof description);
    }
    if (frames->descriptions.count)
        qsort(frames->descriptions.items, frames->descriptions.count, sizeof(struct description),
              compare_descriptions);
}

void frames_free(struct frames *frames)
{
    free(frames->section.data);
    free(frames->descriptions.items);
}

struct section_copy frames_of_function(const struct frames *frames, uint64_t address)
{
    const struct description *all = frames->descriptions.items;
    size_t index = list_first_from(&frames->descriptions, sizeof *all, address);
    if (index == frames->descriptions.count || all[index].address != address)
        return (struct section_copy){0};
    struct cursor common = entry_at(&frames->section, all[index].common_offset);
    struct cursor own = entry_at(&frames->section, all[index].offset);
    if (!common.data || !own.data)
        return (struct section_copy){0};
    size_t size = common.size + own.size + sizeof(uint32_t); /* a length of 0 ends it */
    /* The FDE keeps its address, so that its relative pointers stay right. */
    struct section_copy copy = {calloc(1, size), size,
                                frames->section.address + all[index].offset - common.size};
    if (!copy.data)
        return (struct section_copy){0};
    uint32_t distance = (uint32_t)(common.size + own.at);
    memcpy(copy.data, common.data, common.size);
    memcpy(copy.data + common.size, own.data, own.size);
    memcpy(copy.data + distance, &distance, sizeof distance);
    return copy;
}
