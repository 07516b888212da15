#include "tools/space/elf_file.h"

#include "tools/base/files.h"
#include "tools/space/symbol_cache.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

void build_id_format(const struct build_id *build_id, char text[BUILD_ID_TEXT_SIZE])
{
    text[0] = '\0';
    for (size_t i = 0; i < build_id->size; i++)
        snprintf(text + 2 * i, 3, "%02x", build_id->bytes[i]);
}

/* An older perf pads a short id to twenty bytes. */
bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    size_t common = SMALLER(a->size, b->size);
    return common && memcmp(a->bytes, b->bytes, common) == 0;
}

static Elf *open_elf(const struct mapped_file *file, struct build_id *build_id)
{
    elf_version(EV_CURRENT);
    if (file->size < sizeof(Elf64_Ehdr) || memcmp(file->data, ELFMAG, SELFMAG) != 0)
        return NULL;
    Elf *elf = elf_memory((char *)file->data, file->size);
    const void *bytes;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    *build_id = (struct build_id){0};
    if (size > 0) {
        build_id->size = (uint8_t)SMALLER((size_t)size, sizeof build_id->bytes);
        memcpy(build_id->bytes, bytes, build_id->size);
    }
    return elf;
}

struct elf_file *elf_file_open(const struct roots *roots, const char *path,
                               const struct mapped_file *mapping)
{
    struct elf_file *file = allocate(1, sizeof *file);
    file->roots = roots;
    file->path = path;
    file->bytes = mapped_file_cursor(mapping);
    file->elf = open_elf(mapping, &file->build_id);
    size_t count;
    if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
        elf_getphdrnum(file->elf, &count) != 0) {
        elf_file_close(file);
        return NULL;
    }
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &segment); i++) {
        if (segment.p_type == PT_LOAD || segment.p_type == PT_GNU_EH_FRAME)
            vector_push(&file->segments, segment);
    }
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    if (file->eh_frame)
        dwarf_cfi_end(file->eh_frame);
    dwarf_end(file->dwarf);
    elf_end(file->debug_elf);
    elf_end(file->elf);
    mapped_file_close(&file->debug_mapping);
    vector_free(&file->segments);
    free(file);
}

bool elf_file_address_of_offset(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    vector_each (segment, &file->segments) {
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + (offset - segment->p_offset);
            return true;
        }
    }
    return false;
}

struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
    vector_each (segment, &file->segments) {
        uint64_t inside = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && inside < segment->p_filesz)
            return cursor_slice(&file->bytes, segment->p_offset + inside,
                                segment->p_filesz - inside);
    }
    return (struct cursor){.failed = true};
}

static uint64_t read_relative(struct cursor *cursor, uint64_t base)
{
    return base + (uint64_t)(int64_t)(int32_t)cursor_u32(cursor);
}

/* libdw tells the range of a row of the table, but not that of its function. Every linker writes
 * the index with these encodings, and every compiler 32-bit relative addresses in the entries. */
bool elf_file_function_at(const struct elf_file *file, uint64_t address, uint64_t *start,
                          uint64_t *size)
{
    const uint32_t usual_header = 1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 |
                                  DW_EH_PE_udata4 << 16 |
                                  (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24;
    uint64_t base = 0;
    vector_each (segment, &file->segments) {
        if (segment->p_type == PT_GNU_EH_FRAME)
            base = segment->p_vaddr;
    }
    struct cursor index = elf_file_bytes_at(file, base);
    if (!base || cursor_u32(&index) != usual_header)
        return false;
    cursor_u32(&index);
    uint32_t low = 0;
    for (uint32_t high = cursor_u32(&index); high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        cursor_seek(&index, 12 + (uint64_t)middle * 8);
        if (read_relative(&index, base) <= address)
            low = middle;
        else
            high = middle;
    }
    cursor_seek(&index, 12 + (uint64_t)low * 8);
    *start = read_relative(&index, base);
    uint64_t range_field = read_relative(&index, base) + 8;
    struct cursor entry = elf_file_bytes_at(file, range_field);
    bool agrees = read_relative(&entry, range_field) == *start;
    *size = agrees ? cursor_u32(&entry) : 0;
    return !index.failed && address - *start < *size;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (found && header->sh_type != SHT_NOBITS && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

/* Frees `path`. */
static void try_debug_file(struct elf_file *file, char *path)
{
    struct build_id build_id;
    if (!file->debug_elf &&
        mapped_file_open_in(&file->debug_mapping, path_split(file->roots, path))) {
        file->debug_elf = open_elf(&file->debug_mapping, &build_id);
        if (!file->debug_elf || !build_id_equal(&build_id, &file->build_id)) {
            elf_end(file->debug_elf);
            file->debug_elf = NULL;
            mapped_file_close(&file->debug_mapping);
        }
    }
    free(path);
}

Elf *elf_file_debug_elf(struct elf_file *file)
{
    if (file->sought_debug_file || file->build_id.size < 2)
        return file->debug_elf;
    file->sought_debug_file = true;
    char id[BUILD_ID_TEXT_SIZE];
    build_id_format(&file->build_id, id);
    const char *roots[] = {getenv("JITAGENT_DEBUG_DIR"), SYSTEM_DEBUG_DIRECTORY};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (roots[i])
            try_debug_file(file, format_string("%s/.build-id/%.2s/%s.debug", roots[i], id, id + 2));
    }
    const struct root *root = path_split(file->roots, file->path).root;
    if (root)
        try_debug_file(file, format_string("%s" SYSTEM_DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug",
                                           root->name, id, id + 2));
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &checksum);
    if (link && !strchr(link, '/')) {
        char *directory = path_directory(file->path);
        try_debug_file(file, path_join(directory, link));
        try_debug_file(file, format_string("%s/.debug/%s", directory, link));
        try_debug_file(file,
                       format_string("%s" SYSTEM_DEBUG_DIRECTORY "%s/%s", root ? root->name : "",
                                     path_split(file->roots, directory).inside, link));
        free(directory);
    }
    char *cached = symbol_cache_path(id, CACHED_SYMBOLS);
    if (cached)
        try_debug_file(file, cached);
    return file->debug_elf;
}

Elf *elf_file_with_dwarf(struct elf_file *file)
{
    GElf_Shdr header;
    bool has_own = elf_section_named(file->elf, ".debug_info", &header) ||
                   elf_section_named(file->elf, ".debug_frame", &header);
    return has_own ? file->elf : elf_file_debug_elf(file);
}

Dwarf *elf_file_dwarf(struct elf_file *file)
{
    GElf_Shdr header;
    if (!file->sought_dwarf) {
        file->sought_dwarf = true;
        Elf *source = elf_file_with_dwarf(file);
        /* libdw would itself open the supplementary file that a container names, in our root. */
        if (path_split(file->roots, file->path).root &&
            elf_section_named(source, ".gnu_debugaltlink", &header))
            source = NULL;
        file->dwarf = source ? dwarf_begin_elf(source, DWARF_C_READ, NULL) : NULL;
    }
    return file->dwarf;
}

Dwarf_CFI *elf_file_eh_frame(struct elf_file *file)
{
    if (!file->sought_eh_frame)
        file->eh_frame = dwarf_getcfi_elf(file->elf);
    file->sought_eh_frame = true;
    return file->eh_frame;
}

/* Opening DWARF inflates all of its sections, so first see whether there is anything to gain. */
Dwarf_CFI *elf_file_debug_frame(struct elf_file *file)
{
    GElf_Shdr header;
    if (!file->dwarf && !elf_section_named(file->elf, ".debug_frame", &header) &&
        !elf_section_named(elf_file_debug_elf(file), ".debug_frame", &header))
        return NULL;
    return elf_file_dwarf(file) ? dwarf_getcfi(file->dwarf) : NULL;
}
