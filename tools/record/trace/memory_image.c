#include "tools/record/trace/memory_image.h"

#include "common/procfs.h"
#include "tools/target/running_process.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define SECTION_NAMES "\0.dynsym"

enum {
    LARGEST_IMAGE = 1 << 30,
    MOST_SEGMENTS = 64,
};

enum section {
    SECTION_OF_NAMES = 1,
    SECTION_OF_STRINGS,
    SECTION_OF_SYMBOLS,
    SECTION_OF_FIRST_SEGMENT,
};

struct image {
    const struct perf_mapping *file;
    VECTOR(struct perf_mapping) pieces;
    uint8_t *bytes;
    size_t size;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
};

static void note_piece(void *context, const struct perf_mapping *mapping)
{
    struct image *image = context;
    if (mapping->inode != image->file->inode || strcmp(mapping->path, image->file->path) != 0 ||
        mapping->offset > LARGEST_IMAGE || mapping->size > LARGEST_IMAGE - mapping->offset)
        return;
    vector_push(&image->pieces, *mapping);
    image->size = LARGER(image->size, mapping->offset + mapping->size);
}

/* Where two pieces share a page of the file, the loader has written to the later one. */
static bool read_pieces(struct image *image, pid_t pid)
{
    int memory = open(PROCESS_PATH(pid, "mem"), O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return false;
    bool has_code = true;
    for (size_t i = image->pieces.count; i-- > 0;) {
        const struct perf_mapping *piece = &image->pieces.items[i];
        ssize_t size =
            pread(memory, image->bytes + piece->offset, piece->size, (off_t)piece->start);
        has_code &= !piece->executable || size == (ssize_t)piece->size;
    }
    close(memory);
    return has_code;
}

static struct cursor bytes_at(const struct image *image, uint64_t address)
{
    struct cursor all = cursor_over(image->bytes, image->size);
    for (size_t i = 0; i < image->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t inside = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && inside < segment->p_filesz)
            return cursor_slice(&all, segment->p_offset + inside, segment->p_filesz - inside);
    }
    return (struct cursor){.failed = true};
}

static uint64_t dynamic_value(const struct image *image, uint64_t wanted)
{
    for (size_t i = 0; i < image->header.e_phnum; i++) {
        if (image->segments[i].p_type != PT_DYNAMIC)
            continue;
        struct cursor entries = bytes_at(image, image->segments[i].p_vaddr);
        for (uint64_t tag; (tag = cursor_u64(&entries)) != DT_NULL;) {
            uint64_t value = cursor_u64(&entries);
            if (tag == wanted)
                return value;
        }
    }
    return 0;
}

/* glibc turns these entries into addresses in the process, and musl leaves them alone. */
static struct cursor dynamic_table(const struct image *image, uint64_t tag)
{
    uint64_t address = dynamic_value(image, tag);
    struct cursor all = cursor_over(image->bytes, image->size);
    vector_each (piece, &image->pieces) {
        if (address - piece->start < piece->size)
            return cursor_from(&all, piece->offset + (address - piece->start));
    }
    return address ? bytes_at(image, address) : (struct cursor){.failed = true};
}

/* Only a hash table tells. In GNU's, the last symbol ends the chain of the highest bucket. */
static uint64_t count_symbols(const struct image *image)
{
    struct cursor table = dynamic_table(image, DT_HASH);
    if (cursor_u32(&table))
        return cursor_u32(&table);
    table = dynamic_table(image, DT_GNU_HASH);
    uint32_t buckets = cursor_u32(&table);
    uint32_t first = cursor_u32(&table);
    cursor_take(&table, (uint64_t)cursor_u32(&table) * sizeof(uint64_t) + sizeof(uint32_t));
    uint64_t last = 0;
    for (uint32_t i = 0; i < buckets && !table.failed; i++) {
        uint32_t bucket = cursor_u32(&table);
        last = LARGER(last, bucket);
    }
    if (last < first)
        return first;
    cursor_take(&table, (last - first) * sizeof(uint32_t));
    while (!(cursor_u32(&table) & 1) && !table.failed)
        last++;
    return table.failed ? 0 : last + 1;
}

static Elf64_Shdr table_section(const struct image *image, uint32_t type, uint64_t tag,
                                uint64_t size)
{
    struct cursor table = dynamic_table(image, tag);
    if (table.failed || size > table.size)
        return (Elf64_Shdr){0};
    return (Elf64_Shdr){
        .sh_type = type, .sh_offset = (uint64_t)(table.data - image->bytes), .sh_size = size};
}

static Elf64_Shdr segment_section(const Elf64_Phdr *segment)
{
    if (segment->p_type != PT_LOAD && segment->p_type != PT_NOTE)
        return (Elf64_Shdr){0};
    return (Elf64_Shdr){.sh_type = segment->p_type == PT_NOTE ? SHT_NOTE : SHT_PROGBITS,
                        .sh_flags = SHF_ALLOC | (segment->p_flags & PF_X ? SHF_EXECINSTR : 0),
                        .sh_addr = segment->p_vaddr,
                        .sh_offset = segment->p_offset,
                        .sh_size = segment->p_filesz,
                        .sh_addralign = segment->p_type == PT_NOTE ? segment->p_align : 1};
}

static void move_symbols_to_segments(struct image *image, const Elf64_Shdr *table)
{
    for (uint64_t at = 0; at < table->sh_size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, image->bytes + table->sh_offset + at, sizeof symbol);
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE)
            continue;
        symbol.st_shndx = SHN_ABS;
        for (size_t i = 0; i < image->header.e_phnum; i++) {
            const Elf64_Phdr *segment = &image->segments[i];
            if (segment->p_type == PT_LOAD && symbol.st_value - segment->p_vaddr < segment->p_memsz)
                symbol.st_shndx = (uint16_t)(SECTION_OF_FIRST_SEGMENT + i);
        }
        memcpy(image->bytes + table->sh_offset + at, &symbol, sizeof symbol);
    }
}

static bool read_elf_headers(struct image *image)
{
    struct cursor all = cursor_over(image->bytes, image->size);
    cursor_copy(&all, &image->header, sizeof image->header);
    if (memcmp(image->header.e_ident, ELFMAG, SELFMAG) != 0 ||
        image->header.e_ident[EI_CLASS] != ELFCLASS64 || image->header.e_phnum > MOST_SEGMENTS)
        return false;
    cursor_seek(&all, image->header.e_phoff);
    cursor_copy(&all, image->segments, image->header.e_phnum * sizeof *image->segments);
    return !all.failed;
}

struct ending {
    char names[16];
    Elf64_Shdr sections[SECTION_OF_FIRST_SEGMENT + MOST_SEGMENTS];
};

/* The file's own sections were never mapped, so it gets those that a reader needs. */
static void make_sections(struct image *image, struct ending *ending)
{
    Elf64_Shdr *sections = ending->sections;
    memcpy(ending->names, SECTION_NAMES, sizeof SECTION_NAMES);
    sections[SECTION_OF_NAMES] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB, .sh_offset = image->size, .sh_size = sizeof SECTION_NAMES};
    sections[SECTION_OF_STRINGS] =
        table_section(image, SHT_STRTAB, DT_STRTAB, dynamic_value(image, DT_STRSZ));
    Elf64_Shdr *symbols = &sections[SECTION_OF_SYMBOLS];
    *symbols =
        table_section(image, SHT_DYNSYM, DT_SYMTAB, count_symbols(image) * sizeof(Elf64_Sym));
    symbols->sh_name = 1;
    symbols->sh_link = SECTION_OF_STRINGS;
    move_symbols_to_segments(image, symbols);
    for (size_t i = 0; i < image->header.e_phnum; i++)
        sections[SECTION_OF_FIRST_SEGMENT + i] = segment_section(&image->segments[i]);
    image->header.e_shoff = image->size + offsetof(struct ending, sections);
    image->header.e_shentsize = sizeof *sections;
    image->header.e_shnum = COUNT_OF(ending->sections);
    image->header.e_shstrndx = SECTION_OF_NAMES;
    memcpy(image->bytes, &image->header, sizeof image->header);
}

static int write_image(struct image *image)
{
    struct ending ending = {0};
    if (read_elf_headers(image))
        make_sections(image, &ending);
    int file = memfd_create("image", MFD_CLOEXEC);
    if (file < 0 || (write(file, image->bytes, image->size) == (ssize_t)image->size &&
                     write(file, &ending, sizeof ending) == sizeof ending))
        return file;
    close(file);
    return -1;
}

int memory_image_open(pid_t pid, const struct perf_mapping *mapping)
{
    struct image image = {.file = mapping};
    process_each_mapping(pid, note_piece, &image);
    image.bytes = allocate(1, image.size + 1);
    int file = image.size && read_pieces(&image, pid) ? write_image(&image) : -1;
    free(image.bytes);
    vector_free(&image.pieces);
    return file;
}
