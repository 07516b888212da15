/* The names of precompiled .NET methods that the perfcollect script packs. perfinfo-PID.map lists a
 * process's images, each with a GUID, and NAME.ni.GUID.map is a perf map of one image. */
#ifndef TOOLS_MERGE_NAMES_CROSSGEN_MAPS_H
#define TOOLS_MERGE_NAMES_CROSSGEN_MAPS_H

#include "tools/space/code_source.h"

/* Set `sources`, whose directories are searched, and zero the rest. */
struct crossgen_maps {
    const struct code_sources *sources;
    struct word_map processes; /* the pids whose lists were read, plus one */
    struct word_map images;    /* by pid and file name */
    struct word_map maps;      /* by name */
};

/* `address` is as perf prints it: in the process, or in the image. NULL if there is no name. */
const char *crossgen_maps_find(struct crossgen_maps *maps, uint32_t pid, const char *image_path,
                               uint64_t address);
void crossgen_maps_free(struct crossgen_maps *maps);

/* Takes in the text of perfinfo-PID.map, which it changes. */
void crossgen_maps_add_list(struct crossgen_maps *maps, uint32_t pid, char *text);

#endif
