/* An ELF object that a JIT has registered. Usually it is a relocatable one whose sections have been
 * given their addresses in memory, and whose other contents still wait for their relocations. */
#ifndef OTHER_PLUGINS_GDB_OBJECT_H
#define OTHER_PLUGINS_GDB_OBJECT_H

#include "common/cursor.h"

#include <elf.h>

struct object {
    struct cursor bytes; /* borrowed */
    Elf64_Ehdr header;
    struct cursor symbols;
    struct cursor symbol_names;
};

struct object_symbol {
    const char *name;
    uint64_t address;
    uint64_t size;
    bool is_function; /* with a size, and in memory */
};

/* A relocated copy of a section. `data` is the holder's to free, and NULL if there is none. */
struct section_copy {
    uint8_t *data;
    size_t size;
    uint64_t address;
};

/* False unless it is one for this architecture. */
bool object_open(struct object *object, struct cursor bytes);

/* False beyond the last one. */
bool object_symbol(const struct object *object, uint64_t index, struct object_symbol *symbol);

/* What it was compiled from, or a general word. */
const char *object_source_name(const struct object *object);

/* These are empty if the section is missing or compressed. */
struct cursor object_section(const struct object *object, const char *name);
struct section_copy object_relocated_section(const struct object *object, const char *name);

#endif
