/* An ELF file and, when asked for, its separate debug file. */
#ifndef TOOLS_SPACE_ELF_FILE_H
#define TOOLS_SPACE_ELF_FILE_H

#include "tools/base/mapped_file.h"
#include "tools/base/memory.h"
#include "tools/formats/perf_record.h"

#include <elfutils/libdw.h>
#include <gelf.h>

struct elf_file {
    const struct roots *roots; /* or NULL */
    const char *path;          /* borrowed, like the bytes */
    struct cursor bytes;
    Elf *elf;
    GElf_Ehdr header;
    struct build_id build_id;
    VECTOR(GElf_Phdr) segments;

    bool sought_debug_file;
    struct mapped_file debug_mapping;
    Elf *debug_elf;
    bool sought_dwarf;
    Dwarf *dwarf;
    bool sought_eh_frame;
    Dwarf_CFI *eh_frame;
};

/* NULL if the bytes are not ELF. */
struct elf_file *elf_file_open(const struct roots *roots, const char *path,
                               const struct mapped_file *file);
void elf_file_close(struct elf_file *file);

/* Whether more follows its last header, as the assemblies of a single-file app do. */
static inline bool elf_file_has_appendix(const struct elf_file *file)
{
    const GElf_Ehdr *header = &file->header;
    return header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize < file->bytes.size;
}

bool elf_file_address_of_offset(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* The bytes from `address` to the end of its segment; a failed cursor outside all of them. */
struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t address);

/* The function round `address` by the index of .eh_frame, which even stripped files have. Where
 * that fails, they may be set to the function before it, with a size of 0 if its entry is damaged.
 */
bool elf_file_function_at(const struct elf_file *file, uint64_t address, uint64_t *start,
                          uint64_t *size);

/* These give NULL if there is none. The debug file is sought by build id under /usr/lib/debug and
 * $JITAGENT_DEBUG_DIR, then by .gnu_debuglink, then in our cache; its build id has to match. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
Elf *elf_file_debug_elf(struct elf_file *file);
Elf *elf_file_with_dwarf(struct elf_file *file); /* the file itself, or else its debug file */
Dwarf *elf_file_dwarf(struct elf_file *file);
Dwarf_CFI *elf_file_eh_frame(struct elf_file *file);
Dwarf_CFI *elf_file_debug_frame(struct elf_file *file);

enum {
    BUILD_ID_TEXT_SIZE = 41
};
void build_id_format(const struct build_id *build_id, char text[BUILD_ID_TEXT_SIZE]);
bool build_id_equal(const struct build_id *a, const struct build_id *b);

#endif
