/* jit.s and its ldscript, for: as jit.s -o jit.o && ld -T ldscript jit.o */
#include "common/image/image.h"

#include "common/basics.h"
#include "common/image/arch/instruction_words.h"

enum {
    BYTES_A_LINE = 24
};

static void write_bytes(FILE *stream, const uint8_t *bytes, uint64_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (uint64_t at = 0; at < size;) {
        char line[8 + 5 * BYTES_A_LINE] = "\t.byte ";
        char *end = line + strlen(line);
        for (uint64_t stop = SMALLER(at + BYTES_A_LINE, size); at < stop; at++, end += 5)
            memcpy(end, (char[]){'0', 'x', digits[bytes[at] >> 4], digits[bytes[at] & 15], ','}, 5);
        end[-1] = '\n';
        fwrite(line, 1, (size_t)(end - line), stream);
    }
}

static void write_code(FILE *stream, const char *directive, const uint8_t *bytes, uint64_t size)
{
    uint32_t word;
    uint64_t whole = directive ? size - size % sizeof word : 0;
    for (uint64_t at = 0; at < whole; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if (at % BYTES_A_LINE == 0)
            fprintf(stream, "\t%s ", directive);
        bool ends_line = at + sizeof word == whole || (at + sizeof word) % BYTES_A_LINE == 0;
        fprintf(stream, "0x%08x%c", word, ends_line ? '\n' : ',');
    }
    write_bytes(stream, bytes + whole, size - whole);
}

void image_write_assembly(const struct image *image, FILE *stream)
{
    fputs("# as " IMAGE_ASSEMBLY " -o jit.o && ld -T " IMAGE_LINKER_SCRIPT " jit.o\n"
          "\t.section .note.GNU-stack,\"\",@progbits\n",
          stream);
    for (size_t i = 0, section = 0; i < image->count; section++) {
        uint64_t address = image_method_start(image->methods[i]);
        const uint64_t section_start = address;
        fprintf(stream, "\n\t.section .text.%zu,\"ax\",@progbits\n", section);
        for (size_t end = image_section_end(image, i); i < end; i++) {
            const struct image_method *method = image->methods[i];
            const char *symbol = method->symbol;
            if (image_method_start(method) > address)
                fprintf(stream, "\t.skip %u,0xcc\n",
                        (unsigned)(image_method_start(method) - address));
            fprintf(stream,
                    "\t.globl \"%s\"\n\t.type \"%s\",@function\n\t.size \"%s\",%llu\n\"%s\":\n",
                    symbol, symbol, symbol, (unsigned long long)method->record.code.size, symbol);
            /* The assembler would move instructions that are not aligned. */
            bool is_aligned = (section_start | image_method_start(method)) % sizeof(uint32_t) == 0;
            write_code(stream, is_aligned ? instruction_word_directive(image->elf_machine) : NULL,
                       method->record.bytes, method->record.code.size);
            address = image_method_end(method);
        }
    }
}

void image_write_linker_script(const struct image *image, FILE *stream)
{
    fputs("SECTIONS\n{\n", stream);
    for (size_t i = 0, section = 0; i < image->count; i = image_section_end(image, i), section++)
        fprintf(stream, "  .text.%zu 0x%llx : { *(.text.%zu) }\n", section,
                (unsigned long long)image_method_start(image->methods[i]), section);
    fputs("  /DISCARD/ : { *(.note.*) *(.text) *(.data) *(.bss) }\n}\n", stream);
}
