#include "tools/merge/names/kernel_symbols.h"

#include "tools/base/files.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    READ_SIZE = 1 << 20,
    LARGEST_FILE = 256 << 20,
    LARGEST_FUNCTION = 1 << 20,
};

bool kernel_symbols_load(struct kernel_symbols *symbols, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    for (ssize_t count = 1; count > 0 && symbols->text.count < LARGEST_FILE;) {
        vector_reserve(&symbols->text, READ_SIZE);
        count = read(descriptor, symbols->text.items + symbols->text.count, READ_SIZE);
        symbols->text.count += (size_t)LARGER(count, 0);
    }
    close(descriptor);
    return kernel_symbols_parse(symbols);
}

/* "ADDRESS TYPE NAME", and then a tab and "[MODULE]" if it is in one. */
static void parse_line(struct kernel_symbols *symbols, char *line)
{
    char *rest;
    struct kernel_symbol symbol = {.address = strtoull(line, &rest, 16), .module = "kernel"};
    if (symbol.address == 0 || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return;
    char *name = rest + 3;
    char *end = name + strcspn(name, "\t\r ");
    char *module = strchr(end, '[');
    if (module) {
        module[strcspn(module, "]")] = '\0';
        symbol.module = module + 1;
    }
    *end = '\0';
    symbol.name = strchr("tTwW", rest[1]) && *name ? name : NULL;
    vector_push(&symbols->sorted, symbol);
}

bool kernel_symbols_parse(struct kernel_symbols *symbols)
{
    vector_push(&symbols->text, '\0');
    for (char *rest = symbols->text.items; rest;)
        parse_line(symbols, strsep(&rest, "\n"));
    bool is_sorted = true;
    for (size_t i = 1; i < symbols->sorted.count; i++)
        is_sorted &= symbols->sorted.items[i - 1].address <= symbols->sorted.items[i].address;
    if (!is_sorted)
        vector_sort(&symbols->sorted, compare_first_word);
    return symbols->sorted.count > 0;
}

const struct kernel_symbol *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address)
{
    size_t before = vector_count_at_most(&symbols->sorted, address);
    if (before == 0 || before == symbols->sorted.count)
        return NULL;
    struct kernel_symbol *symbol = &symbols->sorted.items[before - 1];
    if (!symbol->name || address - symbol->address > LARGEST_FUNCTION)
        return NULL;
    symbol->used = true;
    return symbol;
}

void kernel_symbols_renew_for(struct kernel_symbols *symbols, uint64_t address, const char *path)
{
    if (!symbols->is_borrowed)
        return;
    const struct kernel_symbol *found = kernel_symbols_find(symbols, address);
    if (found && strcmp(found->module, "kernel") == 0)
        return;
    struct kernel_symbols renewed = {0};
    kernel_symbols_load(&renewed, path);
    vector_each (symbol, &symbols->sorted) {
        if (symbol->used)
            kernel_symbols_find(&renewed, symbol->address);
    }
    *symbols = renewed;
}

bool kernel_symbols_start_at(const struct kernel_symbols *symbols, uint64_t address)
{
    for (size_t i = vector_count_at_most(&symbols->sorted, address);
         i-- > 0 && symbols->sorted.items[i].address == address;) {
        const char *name = symbols->sorted.items[i].name;
        if (name && (strcmp(name, "_text") == 0 || strcmp(name, "_stext") == 0))
            return true;
    }
    return false;
}

bool kernel_symbols_save_used(const struct kernel_symbols *symbols, const char *path,
                              struct error *error)
{
    struct output_file output;
    if (!output_open(&output, path, error))
        return false;
    vector_each (symbol, &symbols->sorted) {
        if (!symbol->used)
            continue;
        fprintf(output.stream, "%016llx t %s\t[%s]\n", (unsigned long long)symbol->address,
                symbol->name, symbol->module);
        if (!symbol[1].used)
            fprintf(output.stream, "%016llx d end\n", (unsigned long long)symbol[1].address);
    }
    return output_finish(&output, error);
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
    if (symbols->is_borrowed)
        *symbols = (struct kernel_symbols){0};
    vector_free(&symbols->text);
    vector_free(&symbols->sorted);
}
