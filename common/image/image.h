/* A process's code at one moment, without overlaps, and its form as assembly source.
 *
 * The agent uses this at exit and the tools use it afterwards, so running out of memory is an
 * error here and never the end of the process. All zeros is an empty image. */
#ifndef COMMON_IMAGE_IMAGE_H
#define COMMON_IMAGE_IMAGE_H

#include "common/code_record.h"

#include <stdio.h>

#define IMAGE_ASSEMBLY "jit.s"
#define IMAGE_LINKER_SCRIPT "ldscript"

/* A larger gap between two methods starts another section. */
enum {
    IMAGE_LARGEST_GAP = 4096
};

struct image_module {
    struct code_record record;
    struct image_module *earlier;
};

struct image_method {
    struct code_record record;         /* its load, with the latest bytes and offsets */
    const struct image_module *module; /* or NULL */
    bool freed;
    char *symbol;
};

struct image {
    void *tree;
    struct image_module *modules;
    bool out_of_memory;
    uint16_t elf_machine; /* to be set before it is written */
    /* After `image_finish`: by address. */
    struct image_method **methods;
    size_t count;
};

/* The image borrows what the record points to. Code stays in it until it is overwritten. */
void image_apply(struct image *image, const struct code_record *record);

/* The method that covers `address`, freed or not; or NULL. */
const struct image_method *image_find(struct image *image, uint64_t address);

/* Lists the methods that have bytes and gives each a unique symbol. */
bool image_finish(struct image *image, bool with_freed);
void image_free(struct image *image);

/* The index behind the last method of the section that starts with method `first`. */
size_t image_section_end(const struct image *image, size_t first);

void image_write_assembly(const struct image *image, FILE *stream);
void image_write_linker_script(const struct image *image, FILE *stream);

static inline uint64_t image_method_start(const struct image_method *method)
{
    return method->record.code.address;
}

static inline uint64_t image_method_end(const struct image_method *method)
{
    return method->record.code.address + method->record.code.size;
}

#endif
