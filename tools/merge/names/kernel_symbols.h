/* Names of kernel functions, from /proc/kallsyms or from the part of it that a trace keeps. */
#ifndef TOOLS_MERGE_NAMES_KERNEL_SYMBOLS_H
#define TOOLS_MERGE_NAMES_KERNEL_SYMBOLS_H

#include "tools/base/error.h"
#include "tools/base/memory.h"

#define LIVE_KERNEL_SYMBOLS "/proc/kallsyms"

struct kernel_symbol {
    uint64_t address;
    const char *name; /* NULL for a symbol that only ends the function before it */
    const char *module;
    bool used;
};

/* All zeros is a table without symbols. */
struct kernel_symbols {
    VECTOR(char) text;
    VECTOR(struct kernel_symbol) sorted;
    bool is_borrowed; /* from a table that was read earlier, when other modules were loaded */
};

/* False if the file is unreadable or hides the addresses. */
bool kernel_symbols_load(struct kernel_symbols *symbols, const char *path);

/* Takes its symbols from `symbols->text`. */
bool kernel_symbols_parse(struct kernel_symbols *symbols);

/* The symbol after the one that is returned is where its function ends. */
const struct kernel_symbol *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address);

/* For a borrowed table: reads `path` after all, unless `address` is in the kernel's own code, which
 * stays where it is. What was used remains so. */
void kernel_symbols_renew_for(struct kernel_symbols *symbols, uint64_t address, const char *path);

/* Whether the kernel was loaded at that address; each boot chooses another. */
bool kernel_symbols_start_at(const struct kernel_symbols *symbols, uint64_t address);

/* Keeps the symbols that were found, since the addresses change with the next boot. */
bool kernel_symbols_save_used(const struct kernel_symbols *symbols, const char *path,
                              struct error *error);

void kernel_symbols_free(struct kernel_symbols *symbols);

#endif
