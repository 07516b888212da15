/* Our use of libelf and libdw: symbols, the PLT, the index of .eh_frame and its expressions. */
#include "tests/fuzz/fuzz.h"

#include "tools/arch/x86_64/arch.h"
#include "tools/space/elf_symbols.h"
#include "tools/unwind/cfi.h"

static void fuzz(struct cursor input)
{
    struct mapped_file mapping = {.data = copy_bytes(input.data, input.size), .size = input.size};
    struct elf_file *file = elf_file_open(NULL, "/nowhere/file", &mapping);
    if (file) {
        struct elf_symbols symbols = {0};
        elf_symbols_load(&symbols, file);
        for (uint64_t offset = 0; offset < input.size; offset += 61) {
            uint64_t address;
            uint64_t start;
            uint64_t size;
            if (!elf_file_address_of_offset(file, offset, &address))
                continue;
            elf_symbols_find(&symbols, file, address);
            if (elf_file_function_at(file, address, &start, &size))
                cfi_rule(arch_x86_64, file, address);
        }
        vector_free(&symbols.sorted);
    }
    elf_file_close(file);
    free(mapping.data);
}
