#include "tools/merge/names/vmlinux.h"

#include "tools/base/message.h"
#include "tools/space/elf_symbols.h"

#include <errno.h>
#include <stdio.h>

struct vmlinux {
    struct mapped_file mapping;
    struct elf_file *file;
    struct elf_symbols functions;
    uint64_t text;
};

static uint64_t address_of_text(Elf *elf)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, ".symtab", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && strcmp(name, "_text") == 0)
            return symbol.st_value;
    }
    return 0;
}

/* Close it whether or not this succeeds. */
static bool open_vmlinux(struct vmlinux *vmlinux, const char *path, struct error *error)
{
    *vmlinux = (struct vmlinux){0};
    if (!mapped_file_open(&vmlinux->mapping, path))
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    vmlinux->file = elf_file_open(NULL, path, &vmlinux->mapping);
    if (!vmlinux->file)
        return error_set(
            error,
            "%s is not an ELF file; --vmlinux takes the uncompressed kernel from its debug "
            "package, not a vmlinuz",
            path);
    vmlinux->text = address_of_text(vmlinux->file->elf);
    return vmlinux->text ||
           error_set(
               error,
               "%s has no symbol _text, so it is stripped or not a kernel; take the vmlinux from "
               "the kernel's debug package",
               path);
}

static void close_vmlinux(struct vmlinux *vmlinux)
{
    vector_free(&vmlinux->functions.sorted);
    elf_file_close(vmlinux->file);
    mapped_file_close(&vmlinux->mapping);
}

bool vmlinux_check(const char *path, struct error *error)
{
    struct vmlinux vmlinux;
    bool is_kernel = open_vmlinux(&vmlinux, path, error);
    close_vmlinux(&vmlinux);
    return is_kernel;
}

static bool is_recorded_kernel(const struct vmlinux *vmlinux, const struct perf_header *header,
                               const struct warnings *warnings)
{
    vector_each (known, &header->build_ids) {
        if (strcmp(known->path, PERF_KERNEL_PATH) != 0 ||
            build_id_equal(&known->build_id, &vmlinux->file->build_id))
            continue;
        char wanted[BUILD_ID_TEXT_SIZE];
        build_id_format(&known->build_id, wanted);
        warn_to(warnings, "%s is not used: the recorded kernel is another, with the build id %s",
                vmlinux->file->path, wanted);
        return false;
    }
    return true;
}

static void add_line(struct kernel_symbols *symbols, uint64_t address, const char *name,
                     const char *module)
{
    char line[1024];
    int length =
        snprintf(line, sizeof line, "%llx %c %.800s\t[%.100s]\n", (unsigned long long)address,
                 name ? 't' : 'd', name ? name : "end", module);
    vector_append(&symbols->text, line, (size_t)length);
}

static void add_modules(struct kernel_symbols *symbols, const struct symbolizer *symbolizer)
{
    struct kernel_symbols running = {0};
    if (symbolizer->kernel_symbols_path &&
        kernel_symbols_load(&running, symbolizer->kernel_symbols_path) &&
        (!symbolizer->kernel_start ||
         kernel_symbols_start_at(&running, symbolizer->kernel_start))) {
        bool follows_module = false;
        vector_each (symbol, &running.sorted) {
            bool is_in_module = strcmp(symbol->module, "kernel") != 0;
            if (is_in_module || follows_module)
                add_line(symbols, symbol->address, is_in_module ? symbol->name : NULL,
                         symbol->module);
            follows_module = is_in_module;
        }
    }
    kernel_symbols_free(&running);
}

static void add_functions(struct kernel_symbols *symbols, struct vmlinux *vmlinux, uint64_t slide)
{
    elf_symbols_load(&vmlinux->functions, vmlinux->file);
    const struct elf_symbol *last =
        vmlinux->functions.sorted.items + vmlinux->functions.sorted.count;
    vector_each (function, &vmlinux->functions.sorted) {
        uint64_t end = function->address + function->size;
        add_line(symbols, function->address + slide, function->name, "kernel");
        if (function + 1 == last || function[1].address > end)
            add_line(symbols, end + slide, NULL, "kernel");
    }
}

void vmlinux_use(struct symbolizer *symbolizer, const char *path, uint64_t kernel_start,
                 const struct perf_header *header, struct error *error)
{
    if (!kernel_start) {
        warn_to(symbolizer->warnings,
                "%s is not used: the recording does not tell where the kernel was loaded, which "
                "kernel.kptr_restrict may have hidden",
                path);
        return;
    }
    if (symbolizer->tried_kernel_symbols)
        return;
    struct vmlinux vmlinux;
    if (open_vmlinux(&vmlinux, path, error) &&
        is_recorded_kernel(&vmlinux, header, symbolizer->warnings)) {
        add_functions(&symbolizer->kernel_symbols, &vmlinux, kernel_start - vmlinux.text);
        add_modules(&symbolizer->kernel_symbols, symbolizer);
        kernel_symbols_parse(&symbolizer->kernel_symbols);
        symbolizer->tried_kernel_symbols = true;
    }
    close_vmlinux(&vmlinux);
}
