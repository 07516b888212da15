/* What executable memory is mapped from: ELF files, .NET assemblies, or nothing. A module is
 * shared by all processes, and its file is read only once an address in it matters. */
#ifndef TOOLS_SPACE_MODULE_H
#define TOOLS_SPACE_MODULE_H

#include "common/dotnet/ready_to_run.h"
#include "common/runtimes.h"
#include "tools/base/hash.h"
#include "tools/base/message.h"
#include "tools/base/roots.h"
#include "tools/formats/bundle.h"
#include "tools/space/elf_symbols.h"
#include "tools/space/file_stamp.h"

/* What the kernel adds to the path of a mapped file that is gone. */
#define DELETED_SUFFIX " (deleted)"

enum module_role {
    ROLE_NONE,
    ROLE_RUNTIME,
    ROLE_SUPPORT,
    ROLE_COMPILER,
    ROLE_STUBS,
    ROLE_PLUGIN,
    ROLE_AGENT,
};

struct assembly {
    struct metadata metadata; /* first, for `module_with_metadata` */
    struct module *module;
    struct pe_image image;
    struct ready_to_run code;
    bool has_code;
};

struct module {
    char *path;
    const char *name;
    const struct runtime *runtime; /* whose role it plays */
    enum module_role role;
    uint32_t id; /* from the same series as those of JIT code */
    bool is_memory;
    bool is_anonymous;

    /* What the file was when it was mapped. */
    bool changed_since_mapped;
    bool is_from_held_file;
    struct build_id build_id;
    struct file_stamp stamp; /* zeros if the build id is enough */
    uint64_t inode;          /* as the kernel told it, if there is no build id; or 0 */
    uint64_t held_key;       /* among the files that a recording holds; or 0 */

    /* A single-file app has its assemblies inside, as modules called PROGRAM/NAME.dll. */
    VECTOR(struct module *) parts; /* by offset */
    /* All apps that were made from one host have its build id, so the parts go by the stamp. */
    bool parts_have_changed;
    struct module *whole;
    struct bundle_entry part; /* without its name */

    struct modules *owner;
    struct mapped_file file;
    struct elf_file *elf; /* after `module_open`, at most one of these two is set */
    struct assembly *assembly;
    bool opened;
    bool is_precompiled; /* it holds methods that were compiled ahead of time */
    bool told_of_damage;
    bool has_symbols;
    struct elf_symbols symbols;
    struct module *lender; /* the one in `read_before` that owns `elf` and the symbols; or NULL */
    struct {
        size_t steps;
        uint64_t bytes;
        bool is_done;
    } ahead; /* see read_ahead.h */
};

struct modules {
    VECTOR(struct module *) all;
    struct hash_index index;
    struct word_map recorded_stamps; /* by their `contents`: what the recorder saw */
    bool needs_stamps; /* a mapped file without a build id is used only if it is among them */
    uint32_t last_id;
    const struct warnings *warnings;
    const struct modules *read_before; /* a recorder's, which outlive these; or NULL */
    struct roots *roots;               /* or NULL */
    bool is_from_elsewhere;            /* only a build id can vouch for a file of this machine */
    char *vdso_path; /* a copy of the recording kernel's vdso, or NULL for this kernel's */
};

/* What the file of a mapping is held under, also once it is deleted; 0 if it cannot be. */
uint64_t mapped_file_key(const struct root *root, const struct perf_mapping *mapping);

/* `wall_time` is when the mapping was made, or 0 if that is not known. */
struct module *modules_get(struct modules *modules, const char *path,
                           const struct build_id *build_id, uint64_t wall_time);
/* The same for what a process in `root` has mapped. */
struct module *modules_get_in(struct modules *modules, const struct root *root,
                              const struct perf_mapping *mapping, uint64_t wall_time);
/* Stands for anonymous memory that a runtime keeps its stubs in. */
struct module *modules_get_anonymous_stubs(struct modules *modules);
/* Frees the others. The parts of a single-file app go with the whole, and `is_needed` may only look
 * at the pointer. */
void modules_prune(struct modules *modules, bool (*is_needed)(void *context, const struct module *),
                   void *context);
void modules_free(struct modules *modules);

/* The part of a single-file app that has this offset, or NULL. */
struct module *module_part_at(const struct module *module, uint64_t offset);

/* The compressed part of a single-file app that is this assembly, opened; or NULL. */
struct module *module_compressed_part(const struct module *module, const char *assembly,
                                      const uint8_t mvid[16]);

/* Its path for a record without a time: marked as deleted if another file is there by now. The
 * caller frees it. */
char *module_path_for_later(const struct module *module);

/* False for memory, and, after one warning, for a file that is gone or no longer the same. */
bool module_open(struct module *module);

/* For both, `module` is an opened ELF file. */
const struct elf_symbols *module_load_symbols(struct module *module);
const struct elf_symbol *module_symbol_at(struct module *module, uint64_t address);

/* Memory that is not known to be a runtime's own. */
static inline bool module_may_hold_any_code(const struct module *module)
{
    return module->is_memory && (module->role != ROLE_STUBS || module->is_anonymous);
}

/* `metadata` is that of an opened assembly. */
static inline struct module *module_with_metadata(const struct metadata *metadata)
{
    return ((const struct assembly *)metadata)->module;
}

/* The vdso that this process has. */
struct cursor own_vdso(void);

#endif
