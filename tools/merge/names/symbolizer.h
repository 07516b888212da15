/* Turns sampled addresses into the frames of a profile, each with its code, name and source line.
 */
#ifndef TOOLS_MERGE_NAMES_SYMBOLIZER_H
#define TOOLS_MERGE_NAMES_SYMBOLIZER_H

#include "tools/base/message.h"
#include "tools/merge/lines/source_positions.h"
#include "tools/merge/names/glue_notes.h"
#include "tools/merge/names/kernel_symbols.h"

#define STUB_NAME "[stub]"

struct symbolizer {
    struct profile *profile;
    const struct warnings *warnings;
    const char *kernel_symbols_path;          /* NULL if there are none for this recording */
    const struct kernel_symbols *read_before; /* from that path, or NULL */
    bool tried_kernel_symbols;
    struct glue_notes glue;
    struct kernel_symbols kernel_symbols;

    struct line_finder lines;
    struct word_map frames;        /* by site_key */
    struct word_map kernel_frames; /* by address */
    struct word_map stub_frames;   /* by kind and method */
    struct word_map codes;         /* by the site_key of their start, or their kernel address */
    uint32_t unknown_frame;
    uint64_t kernel_start; /* the address of _text in the recording, if it tells */
};

void symbolizer_init(struct symbolizer *symbolizer, struct profile *profile,
                     const struct warnings *warnings);
void symbolizer_free(struct symbolizer *symbolizer);

uint32_t symbolizer_add_module(struct symbolizer *symbolizer, const char *name, const char *path,
                               const char *build_id);

/* The profile's code at a site, without making a frame of it. */
uint32_t symbolize_code(struct symbolizer *symbolizer, const struct site *site);

/* These give the number of a frame. */
uint32_t symbolize_site(struct symbolizer *symbolizer, const struct site *site);
uint32_t symbolize_kernel(struct symbolizer *symbolizer, uint64_t address);
uint32_t symbolize_nowhere(struct symbolizer *symbolizer);

#endif
