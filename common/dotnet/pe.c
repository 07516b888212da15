#include "common/dotnet/pe.h"

#include "common/basics.h"

enum {
    SECTION_SIZE = 40,
    DEBUG_ENTRY_SIZE = 28,
    DIRECTORY_DEBUG = 6,
    DIRECTORY_CLI = 14,
    CLI_METADATA_OFFSET = 8,
    CLI_NATIVE_HEADER_OFFSET = 64,
};

struct section {
    uint32_t virtual_size;
    uint32_t rva;
    uint32_t file_size;
    uint32_t file_offset;
};

bool pe_open(struct pe_image *image, struct cursor bytes, bool laid_out)
{
    *image = (struct pe_image){.bytes = bytes, .laid_out = laid_out};
    struct cursor header = bytes;
    if (cursor_u16(&header) != 0x5a4d)
        return false;
    cursor_seek(&header, 0x3c);
    cursor_seek(&header, cursor_u32(&header));
    if (cursor_u32(&header) != 0x4550)
        return false;
    image->machine = cursor_u16(&header);
    size_t section_count = cursor_u16(&header);
    cursor_take(&header, 12);
    size_t optional_size = cursor_u16(&header);
    cursor_u16(&header);
    struct cursor optional = cursor_slice(&header, header.at, optional_size);
    bool wide = cursor_u16(&optional) == 0x20b;
    image->directories = cursor_from(&optional, wide ? 112 : 96);
    image->sections =
        cursor_slice(&header, header.at + optional_size, section_count * SECTION_SIZE);
    return !image->directories.failed && !image->sections.failed;
}

static bool read_section(const struct pe_image *image, size_t index, struct section *section)
{
    struct cursor entry = cursor_slice(&image->sections, index * SECTION_SIZE + 8, sizeof *section);
    cursor_copy(&entry, section, sizeof *section);
    return !entry.failed;
}

struct cursor pe_at(const struct pe_image *image, uint32_t rva, uint32_t size)
{
    struct section section;
    for (size_t i = 0; rva && read_section(image, i, &section); i++) {
        if (rva < section.rva || (uint64_t)(rva - section.rva) + size > section.file_size)
            continue;
        uint64_t start = image->laid_out ? section.rva : section.file_offset;
        return cursor_slice(&image->bytes, start + (rva - section.rva), size);
    }
    return (struct cursor){.failed = true};
}

struct cursor pe_follow(const struct pe_image *image, struct cursor *entry)
{
    uint32_t rva = cursor_u32(entry);
    return pe_at(image, rva, cursor_u32(entry));
}

static struct cursor follow_at(const struct pe_image *image, struct cursor table, size_t offset)
{
    cursor_seek(&table, offset);
    return pe_follow(image, &table);
}

static struct cursor directory(const struct pe_image *image, size_t index)
{
    return follow_at(image, image->directories, index * 8);
}

struct cursor pe_metadata(const struct pe_image *image)
{
    return follow_at(image, directory(image, DIRECTORY_CLI), CLI_METADATA_OFFSET);
}

struct cursor pe_native_header(const struct pe_image *image)
{
    return follow_at(image, directory(image, DIRECTORY_CLI), CLI_NATIVE_HEADER_OFFSET);
}

struct cursor pe_debug_entry(const struct pe_image *image, enum pe_debug_type type)
{
    /* A ReadyToRun image also has a CodeView entry for its native code; the portable PDB's entry
     * is told from it by this minor version. */
    const uint16_t portable_codeview = 0x504d;
    struct cursor entries = directory(image, DIRECTORY_DEBUG);
    while (cursor_left(&entries) >= DEBUG_ENTRY_SIZE) {
        cursor_take(&entries, 10);
        uint16_t minor_version = cursor_u16(&entries);
        uint32_t entry_type = cursor_u32(&entries);
        uint32_t size = cursor_u32(&entries);
        uint32_t rva = cursor_u32(&entries);
        cursor_u32(&entries);
        if (entry_type == type && (type != PE_DEBUG_CODEVIEW || minor_version == portable_codeview))
            return pe_at(image, rva, size);
    }
    return (struct cursor){.failed = true};
}

bool pe_rva_of_file_offset(const struct pe_image *image, uint64_t offset, uint32_t *rva)
{
    struct section section;
    for (size_t i = 0; read_section(image, i, &section); i++) {
        if (offset >= section.file_offset && offset - section.file_offset < section.file_size) {
            *rva = section.rva + (uint32_t)(offset - section.file_offset);
            return true;
        }
    }
    return false;
}
