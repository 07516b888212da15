/* The precompiled methods of a ReadyToRun image, read from the file alone.
 *
 * RuntimeFunctions lists every method and funclet by address. MethodDefEntryPoints and
 * InstanceMethodEntryPoints tell which of them start a method; the others are funclets of the
 * method before them. Addresses here are RVAs.
 *
 * A composite image has the code of several assemblies, its components, and no metadata of theirs.
 * Each has its own MethodDefEntryPoints, and all else is shared. */
#ifndef COMMON_DOTNET_READY_TO_RUN_H
#define COMMON_DOTNET_READY_TO_RUN_H

#include "agent/include/jitagent.h"
#include "common/dotnet/arch/function_table.h"
#include "common/dotnet/pe.h"
#include "common/dotnet/type_name.h"

enum {
    READY_TO_RUN_NEWEST_VERSION = 16 /* .NET 10 */
};

/* A format for a file's major version and READY_TO_RUN_NEWEST_VERSION. */
#define READY_TO_RUN_IS_TOO_NEW                                                                    \
    "precompiled methods of ReadyToRun version %u have no names: this jitagent reads up to %d "    \
    "(.NET 10). Upgrade it, or run the program with DOTNET_ReadyToRun=0"

struct ready_to_run {
    const struct pe_image *image;
    const struct metadata *metadata;
    unsigned major_version;     /* 0 if the image is only IL */
    const char *composite_name; /* in a component, the file that has its code; otherwise "" */
    struct function_table functions;
    struct cursor definitions, instances, debug_info, inlining, manifest_bytes;
    struct cursor components, manifest_mvids; /* both in the order of the manifest's references */
    struct precompiled_entry *entries;        /* for each function, made when first needed */
    bool entries_are_complete;
    bool spans_assemblies; /* it may have been compiled together with others */
    bool opened_manifest;
    struct metadata manifest;

    /* Finds another assembly, for components and generic instances. It may be NULL or give NULL. */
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

/* Where a method is defined. Both are 0 if the image only has a reference to it. */
struct method_origin {
    const struct metadata *metadata; /* the image's own, or one that `find_assembly` gave */
    uint32_t token;
};

bool ready_to_run_name(struct ready_to_run *code, uint32_t method, struct text *name,
                       struct method_origin *origin);

/* `index` is a module as signatures count them. */
bool ready_to_run_is_own_module(struct ready_to_run *code, uint32_t index);

/* Whether it is of the image's own assembly, and no instance of a generic method or type. */
bool ready_to_run_is_plain(const struct ready_to_run *code, uint32_t method);

/* The method's map from code offsets to IL offsets, for the caller to free; or NULL. */
struct jitagent_offset *ready_to_run_il_map(const struct ready_to_run *code, uint32_t method,
                                            uint32_t *count);

#endif
