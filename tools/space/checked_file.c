#include "tools/space/checked_file.h"

#include <errno.h>

static bool is_whole(const struct elf_file *file)
{
    const GElf_Ehdr *header = &file->header;
    if (cursor_slice(&file->bytes, header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize)
            .failed)
        return false;
    GElf_Shdr section;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(file->elf, at));) {
        if (!gelf_getshdr(at, &section) ||
            (section.sh_type != SHT_NOBITS &&
             cursor_slice(&file->bytes, section.sh_offset, section.sh_size).failed))
            return false;
    }
    return true;
}

/* An older perf pads a short id with zeros. */
static bool has_build_id(const struct elf_file *file, const char *wanted)
{
    char own[BUILD_ID_TEXT_SIZE];
    build_id_format(&file->build_id, own);
    size_t length = strlen(own);
    return length && strncmp(own, wanted, length) == 0 &&
           !wanted[length + strspn(wanted + length, "0")];
}

const char *checked_file_open(struct checked_file *file, const char *path, const char *build_id,
                              enum cached_kind kind)
{
    *file = (struct checked_file){0};
    if (!mapped_file_open(&file->mapping, path))
        return strerror(errno);
    file->elf = elf_file_open(NULL, "", &file->mapping);
    GElf_Shdr header;
    if (!file->elf || !is_whole(file->elf))
        return "it is cut short, or no ELF file";
    if (!has_build_id(file->elf, build_id))
        return "it has another build id";
    if (kind == CACHED_BINARY)
        return elf_section_named(file->elf->elf, ".text", &header) ? NULL : "it has no code";
    return elf_section_named(file->elf->elf, ".symtab", &header) ? NULL : "it has no symbol table";
}

bool checked_file_open_cached(struct checked_file *file, const char *build_id,
                              enum cached_kind kind)
{
    *file = (struct checked_file){0};
    char *path = symbol_cache_path(build_id, kind);
    bool is_open = path && !checked_file_open(file, path, build_id, kind);
    free(path);
    if (!is_open)
        checked_file_close(file);
    return is_open;
}

void checked_file_close(struct checked_file *file)
{
    elf_file_close(file->elf);
    mapped_file_close(&file->mapping);
    file->elf = NULL;
}
