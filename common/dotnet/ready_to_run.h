/* The precompiled methods of a ReadyToRun image, read from the file alone.
 *
 * RuntimeFunctions lists every method and funclet by address. MethodDefEntryPoints and
 * InstanceMethodEntryPoints tell which of them start a method; the others are funclets of the
 * method before them. Addresses here are RVAs. */
#ifndef COMMON_DOTNET_READY_TO_RUN_H
#define COMMON_DOTNET_READY_TO_RUN_H

#include "agent/include/jitagent.h"
#include "common/dotnet/pe.h"
#include "common/dotnet/type_name.h"

struct ready_to_run {
    const struct pe_image *image;
    const struct metadata *metadata;
    unsigned major_version;
    struct cursor functions, definitions, instances, debug_info, manifest_bytes;
    /* For each function, made when first needed: 0, a MethodDef token, or the offset of a generic
     * instance's signature with the top bit set. */
    uint32_t *entries;
    bool entries_are_complete;
    bool opened_manifest;
    struct metadata manifest;

    /* Finds another assembly, for the types of generic instances. It may be NULL or give NULL. */
    const struct metadata *(*find_assembly)(void *context, const char *name);
    void *context;
};

struct precompiled_range {
    uint32_t index; /* in RuntimeFunctions */
    uint32_t start;
    uint32_t end;
};

/* False if the image has no precompiled code of a version that we know. It borrows both. */
bool ready_to_run_open(struct ready_to_run *code, const struct pe_image *image,
                       const struct metadata *metadata);
void ready_to_run_close(struct ready_to_run *code);

/* The method body or the funclet round `rva`. Code outside all of them is thunks. */
bool ready_to_run_function_at(const struct ready_to_run *code, uint32_t rva,
                              struct precompiled_range *function);

/* The whole method, funclets included, that a function belongs to. */
bool ready_to_run_method_of(struct ready_to_run *code, uint32_t function,
                            struct precompiled_range *method);

/* `token` becomes the method's MethodDef if this assembly defines it, otherwise 0. */
bool ready_to_run_name(struct ready_to_run *code, uint32_t method, struct text *name,
                       uint32_t *token);

/* The method's map from code offsets to IL offsets, for the caller to free; or NULL. */
struct jitagent_offset *ready_to_run_il_map(const struct ready_to_run *code, uint32_t method,
                                            uint32_t *count);

#endif
