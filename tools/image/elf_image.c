#include "tools/image/elf_image.h"

#include "tools/base/files.h"
#include "tools/image/line_program.h"

#include <libelf.h>

struct writer {
    Elf *elf;
    bool failed;
    VECTOR(char) section_names;
    VECTOR(char) symbol_names;
    VECTOR(Elf64_Sym) symbols;
    VECTOR(Elf64_Word) symbol_sections; /* for when there are too many for a symbol's own field */
    VECTOR(uint8_t *) contents;
};

/* libelf borrows the bytes until the file is written. Returns the section's index. */
static uint32_t add_section(struct writer *writer, const char *name, Elf64_Shdr header,
                            Elf_Type type, void *bytes, size_t size)
{
    Elf_Scn *section = elf_newscn(writer->elf);
    Elf_Data *data = section ? elf_newdata(section) : NULL;
    Elf64_Shdr *stored = section ? elf64_getshdr(section) : NULL;
    if (!data || !stored) {
        writer->failed = true;
        return 0;
    }
    header.sh_name = (Elf64_Word)writer->section_names.count;
    vector_append(&writer->section_names, name, strlen(name) + 1);
    *stored = header;
    *data = (Elf_Data){.d_buf = bytes,
                       .d_type = type,
                       .d_version = EV_CURRENT,
                       .d_size = size,
                       .d_align = type == ELF_T_BYTE ? 1 : 8};
    return (uint32_t)elf_ndxscn(section);
}

static void add_code(struct writer *writer, const struct image *image, size_t first, size_t end)
{
    uint64_t start = image_method_start(image->methods[first]);
    size_t size = image_method_end(image->methods[end - 1]) - start;
    uint8_t *bytes = memset(allocate_raw(size), 0xcc, size);
    char name[32];
    snprintf(name, sizeof name, ".text.%zu", writer->contents.count);
    vector_push(&writer->contents, bytes);
    Elf64_Shdr header = {
        .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addr = start};
    uint32_t section = add_section(writer, name, header, ELF_T_BYTE, bytes, size);
    for (size_t i = first; i < end; i++) {
        const struct image_method *method = image->methods[i];
        memcpy(bytes + (image_method_start(method) - start), method->record.bytes,
               method->record.code.size);
        vector_push(&writer->symbols,
                    (Elf64_Sym){
                        .st_name = (Elf64_Word)writer->symbol_names.count,
                        .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                        .st_shndx = section < SHN_LORESERVE ? (Elf64_Section)section : SHN_XINDEX,
                        .st_value = image_method_start(method),
                        .st_size = method->record.code.size,
                    });
        vector_push(&writer->symbol_sections, section < SHN_LORESERVE ? 0 : section);
        vector_append(&writer->symbol_names, method->symbol, strlen(method->symbol) + 1);
    }
}

static void add_debug_section(struct writer *writer, const char *name,
                              const struct section_bytes *section)
{
    if (section->bytes.count)
        add_section(writer, name, (Elf64_Shdr){.sh_type = SHT_PROGBITS}, ELF_T_BYTE,
                    section->bytes.items, section->bytes.count);
}

static void add_symbols(struct writer *writer)
{
    uint32_t names = add_section(writer, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB}, ELF_T_BYTE,
                                 writer->symbol_names.items, writer->symbol_names.count);
    Elf64_Shdr header = {
        .sh_type = SHT_SYMTAB, .sh_link = names, .sh_info = 1, .sh_entsize = sizeof(Elf64_Sym)};
    uint32_t table = add_section(writer, ".symtab", header, ELF_T_SYM, writer->symbols.items,
                                 writer->symbols.count * sizeof(Elf64_Sym));
    if (table >= SHN_LORESERVE)
        add_section(writer, ".symtab_shndx",
                    (Elf64_Shdr){.sh_type = SHT_SYMTAB_SHNDX, .sh_link = table, .sh_entsize = 4},
                    ELF_T_WORD, writer->symbol_sections.items,
                    writer->symbol_sections.count * sizeof(Elf64_Word));
}

/* The names come first, so that their index fits into the file's header however many follow. */
static bool write_sections(struct writer *writer, const struct image *image,
                           const struct arch *arch, const struct debug_sections *debug)
{
    Elf64_Ehdr *header = writer->elf ? elf64_newehdr(writer->elf) : NULL;
    if (!header)
        return false;
    header->e_ident[EI_DATA] = ELFDATA2LSB;
    header->e_type = ET_EXEC;
    header->e_machine = arch->elf_machine;
    header->e_version = EV_CURRENT;
    vector_push(&writer->section_names, '\0');
    vector_push(&writer->symbol_names, '\0');
    vector_push(&writer->symbols, (Elf64_Sym){0});
    vector_push(&writer->symbol_sections, 0);
    header->e_shstrndx = (Elf64_Half)add_section(
        writer, ".shstrtab", (Elf64_Shdr){.sh_type = SHT_STRTAB}, ELF_T_BYTE, NULL, 0);
    for (size_t first = 0, end; first < image->count; first = end)
        add_code(writer, image, first, end = image_section_end(image, first));
    add_debug_section(writer, ".debug_abbrev", &debug->abbreviations);
    add_debug_section(writer, ".debug_info", &debug->units);
    add_debug_section(writer, ".debug_line", &debug->lines);
    add_symbols(writer);
    Elf_Data *names = elf_getdata(elf_getscn(writer->elf, header->e_shstrndx), NULL);
    if (writer->failed || !names)
        return false;
    names->d_buf = writer->section_names.items;
    names->d_size = writer->section_names.count;
    return elf_update(writer->elf, ELF_C_WRITE) >= 0;
}

bool elf_image_write(const struct image *image, const struct arch *arch, const char *path,
                     struct error *error)
{
    struct output_file output;
    if (!output_open(&output, path, error))
        return false;
    struct debug_sections debug;
    debug_sections_build(&debug, image);
    elf_version(EV_CURRENT);
    struct writer writer = {.elf = elf_begin(fileno(output.stream), ELF_C_WRITE, NULL)};
    bool written = write_sections(&writer, image, arch, &debug) ||
                   error_set(error, "cannot write %s: %s", path, elf_errmsg(-1));
    elf_end(writer.elf);
    vector_each (bytes, &writer.contents)
        free(*bytes);
    vector_free(&writer.contents);
    vector_free(&writer.section_names);
    vector_free(&writer.symbol_names);
    vector_free(&writer.symbols);
    vector_free(&writer.symbol_sections);
    debug_sections_free(&debug);
    if (written)
        return output_finish(&output, error);
    output_abandon(&output);
    return false;
}
