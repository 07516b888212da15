/* DWARF for an image: a compilation unit with a line table for each method that has lines. */
#ifndef TOOLS_IMAGE_LINE_PROGRAM_H
#define TOOLS_IMAGE_LINE_PROGRAM_H

#include "common/image/image.h"
#include "tools/base/memory.h"

struct section_bytes {
    VECTOR(uint8_t) bytes;
};

struct debug_sections {
    struct section_bytes abbreviations, units, lines;
};

/* The sections stay empty if no method has lines. */
void debug_sections_build(struct debug_sections *sections, const struct image *image);
void debug_sections_free(struct debug_sections *sections);

#endif
