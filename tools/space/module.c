#include "tools/space/module.h"

#include "common/procfs.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/base/patterns.h"

#include <errno.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VDSO_PATH "[vdso]"

static enum module_role role_in(const struct runtime *runtime, const struct module *module)
{
    if (module->is_memory)
        return matches_any(&runtime->stub_memory, 1, module->path) ? ROLE_STUBS : ROLE_NONE;
    if (matches_any(runtime->runtime_files, COUNT_OF(runtime->runtime_files), module->name))
        return ROLE_RUNTIME;
    if (matches_any(runtime->support_files, COUNT_OF(runtime->support_files), module->name))
        return ROLE_SUPPORT;
    if (matches_any(runtime->compiler_files, COUNT_OF(runtime->compiler_files), module->name))
        return ROLE_COMPILER;
    return strcmp(module->name, runtime->library) == 0 ? ROLE_PLUGIN : ROLE_NONE;
}

static void find_role(struct module *module)
{
    if (strcmp(module->name, AGENT_LIBRARY) == 0)
        module->role = ROLE_AGENT;
    for (size_t i = 0; i < runtime_count && module->role == ROLE_NONE; i++) {
        module->role = role_in(&runtimes[i], module);
        module->runtime = module->role != ROLE_NONE ? &runtimes[i] : NULL;
    }
}

static bool is_memory(const char *path)
{
    static const char *const patterns[] = {"//anon*",         "/memfd:*", "/dev/zero*",
                                           "/anon_hugepage*", "/SYSV*",   "/tmp/perf-*.map"};
    return path[0] != '/' ? strcmp(path, VDSO_PATH) != 0
                          : matches_any(patterns, COUNT_OF(patterns), path);
}

static bool is_same(const struct module *a, const struct module *b)
{
    return strcmp(a->path, b->path) == 0 && a->inode == b->inode &&
           (a->build_id.size || a->stamp.change_time == b->stamp.change_time) &&
           a->changed_since_mapped == b->changed_since_mapped &&
           memcmp(&a->build_id, &b->build_id, sizeof a->build_id) == 0;
}

static struct rooted_path place_of(const struct module *module)
{
    return path_split(module->owner->roots, module->path);
}

static bool is_another_now(const struct module *module)
{
    struct stat status;
    return module->stamp.change_time && path_status(place_of(module), &status) &&
           !file_stamp_holds(&module->stamp, &status);
}

/* Maps what the recording holds of the file, unless that is still in its place. */
static bool map_held_file(const struct module *module, struct mapped_file *file)
{
    const struct roots *roots = module->owner->roots;
    const struct held_file *held =
        roots && module->held_key ? held_files_find(&roots->held_files, module->held_key) : NULL;
    struct stat status;
    if (!held || (path_status(place_of(module), &status) && status.st_dev == held->status.st_dev &&
                  status.st_ino == held->status.st_ino))
        return false;
    int copy = held_file_open(held);
    if (copy < 0)
        return false;
    bool is_mapped = mapped_file_open(file, DESCRIPTOR_PATH(copy));
    close(copy);
    return is_mapped;
}

static struct file_stamp earliest_stamp(const struct modules *modules, const struct stat *status)
{
    struct file_stamp now = file_stamp_of(status);
    const struct file_stamp *recorded = pointer_map_get(&modules->recorded_stamps, now.contents);
    return recorded && file_stamp_holds(recorded, status) ? *recorded : now;
}

static void list_module(struct modules *modules, struct module *module)
{
    vector_push(&modules->all, module);
    hash_index_add(&modules->index, (uint32_t)hash_bytes(module->path, strlen(module->path)),
                   (uint32_t)modules->all.count);
}

static struct module *add_module(struct modules *modules, const struct module *model,
                                 const char *path)
{
    struct module *module = copy_bytes(model, sizeof *model);
    module->id = ++modules->last_id;
    module->path = copy_string(path);
    module->name = strcmp(path, VDSO_PATH) == 0 ? "vdso" : base_name(module->path);
    module->is_anonymous = starts_with(path, "//anon");
    find_role(module);
    list_module(modules, module);
    return module;
}

static void add_part(void *context, const struct bundle_entry *entry)
{
    struct module *whole = context;
    char *path = format_string("%s/%.*s", whole->path, (int)entry->name.size, entry->name.data);
    struct module model = {.owner = whole->owner, .whole = whole, .part = *entry};
    model.part.name = (struct cursor){0};
    struct module *part =
        runtime_precompiles_into(path) ? add_module(whole->owner, &model, path) : NULL;
    if (part)
        vector_push(&whole->parts, part);
    free(path);
}

static int compare_parts(const void *left, const void *right)
{
    return COMPARE((*(struct module *const *)left)->part.offset,
                   (*(struct module *const *)right)->part.offset);
}

/* A program may have a runtime linked in, or assemblies appended, whatever it is called. */
static void look_into_program(struct module *module)
{
    struct mapped_file file;
    if (module->is_memory || module->role != ROLE_NONE || module->path[0] != '/' ||
        strstr(module->name, ".so") || runtime_precompiles_into(module->name) ||
        !((module->is_from_held_file = map_held_file(module, &file)) ||
          mapped_file_open_in(&file, place_of(module))))
        return;
    struct elf_file *elf = elf_file_open(module->owner->roots, module->path, &file);
    for (size_t i = 0; elf && i < runtime_count && !module->runtime; i++) {
        if (runtimes[i].runtime_symbol && elf_file_exports(elf, runtimes[i].runtime_symbol)) {
            module->role = ROLE_RUNTIME;
            module->runtime = &runtimes[i];
        }
    }
    if (elf && elf_file_has_appendix(elf))
        bundle_each_entry(mapped_file_cursor(&file), add_part, module);
    vector_sort(&module->parts, compare_parts);
    if (module->parts.count && !module->is_from_held_file)
        module->stamp = earliest_stamp(module->owner, &file.status);
    elf_file_close(elf);
    mapped_file_close(&file);
}

struct module *module_part_at(const struct module *module, uint64_t offset)
{
    for (size_t low = 0, high = module->parts.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct module *part = module->parts.items[middle];
        if (offset < part->part.offset)
            high = middle;
        else if (offset - part->part.offset >= part->part.size)
            low = middle + 1;
        else
            return part;
    }
    return NULL;
}

struct module *module_compressed_part(const struct module *module, const char *assembly,
                                      const uint8_t mvid[16])
{
    size_t length = strlen(assembly);
    vector_each (each, &module->parts) {
        struct module *part = *each;
        if (!part->part.inflated_size || strncmp(part->name, assembly, length) != 0 ||
            strcmp(part->name + length, ASSEMBLY_SUFFIX) != 0 || !module_open(part) ||
            !part->assembly)
            continue;
        uint8_t own[16] = {0};
        metadata_mvid(&part->assembly->metadata, own);
        if (memcmp(own, mvid, sizeof own) == 0)
            return part;
    }
    return NULL;
}

static struct module *get_module(struct module wanted, const struct build_id *build_id,
                                 uint64_t wall_time)
{
    struct modules *modules = wanted.owner;
    const char *path = wanted.path;
    wanted.is_memory = is_memory(path);
    if (build_id)
        memcpy(wanted.build_id.bytes, build_id->bytes, wanted.build_id.size = build_id->size);
    /* Without a build id, only the time of its last change can tell that a file is another. */
    struct stat status;
    if (!wanted.is_memory && !wanted.build_id.size && path[0] == '/' &&
        path_status(place_of(&wanted), &status)) {
        wanted.stamp = earliest_stamp(modules, &status);
        wanted.changed_since_mapped |= wall_time && wanted.stamp.change_time > wall_time;
    }
    uint32_t hash = (uint32_t)hash_bytes(path, strlen(path));
    uint32_t number;
    for (size_t probe = 0; (number = hash_index_next(&modules->index, hash, &probe));) {
        struct module *known = modules->all.items[number - 1];
        if (is_same(known, &wanted) && !(known->parts.count && is_another_now(known)))
            return known;
    }
    struct module *module = add_module(modules, &wanted, path);
    look_into_program(module);
    module->parts_have_changed =
        module->parts.count && wall_time && module->stamp.change_time > wall_time;
    return module;
}

struct module *modules_get(struct modules *modules, const char *path,
                           const struct build_id *build_id, uint64_t wall_time)
{
    return get_module((struct module){.path = (char *)path, .owner = modules}, build_id, wall_time);
}

static size_t deleted_suffix_length(const char *path)
{
    return ends_with(path, DELETED_SUFFIX) && !is_memory(path) ? strlen(DELETED_SUFFIX) : 0;
}

uint64_t mapped_file_key(const struct root *root, const struct perf_mapping *mapping)
{
    const char *path = mapping->path;
    const struct build_id *build_id = &mapping->build_id;
    if (path[0] != '/' || is_memory(path) || !(build_id->size || mapping->inode))
        return 0;
    const uint64_t parts[] = {root ? hash_bytes(root->name, strlen(root->name)) : 0,
                              hash_bytes(path, strlen(path) - deleted_suffix_length(path)),
                              build_id->size ? hash_bytes(build_id->bytes, build_id->size)
                                             : mapping->inode};
    return hash_bytes(parts, sizeof parts) | 1;
}

struct module *modules_get_in(struct modules *modules, const struct root *root,
                              const struct perf_mapping *mapping, uint64_t wall_time)
{
    char *path = path_in_root(is_memory(mapping->path) ? NULL : root, mapping->path);
    size_t suffix = deleted_suffix_length(mapping->path);
    path[strlen(path) - suffix] = '\0';
    struct module wanted = {.path = path,
                            .owner = modules,
                            .held_key = mapped_file_key(root, mapping),
                            .changed_since_mapped = suffix && !mapping->build_id.size};
    wanted.inode = wanted.held_key && !mapping->build_id.size ? mapping->inode : 0;
    struct module *module = get_module(wanted, &mapping->build_id, wall_time);
    free(path);
    return module;
}

struct module *modules_get_anonymous_stubs(struct modules *modules)
{
    struct module *module = modules_get(modules, "//anon stubs", NULL, 0);
    module->role = ROLE_STUBS;
    return module;
}

static void close_contents(struct module *module)
{
    if (module->assembly)
        ready_to_run_close(&module->assembly->code);
    free(module->assembly);
    if (!module->lender)
        elf_file_close(module->elf);
    module->lender = NULL;
    module->assembly = NULL;
    module->elf = NULL;
    if (module->file.mapped_size)
        mapped_file_close(&module->file);
    else if (!module->whole || module->part.inflated_size)
        free(module->file.data);
    module->file = (struct mapped_file){0};
}

static void free_module(struct module *module)
{
    close_contents(module);
    vector_free(&module->symbols.sorted);
    vector_free(&module->parts);
    free(module->path);
    free(module);
}

void modules_prune(struct modules *modules, bool (*is_needed)(void *context, const struct module *),
                   void *context)
{
    size_t count = modules->all.count;
    modules->all.count = 0;
    hash_index_free(&modules->index);
    for (size_t i = 0; i < count; i++) {
        struct module *module = modules->all.items[i];
        if (is_needed(context, module->whole ? module->whole : module))
            list_module(modules, module);
        else
            free_module(module);
    }
}

void modules_free(struct modules *modules)
{
    vector_each (module, &modules->all)
        free_module(*module);
    vector_free(&modules->all);
    hash_index_free(&modules->index);
    pointer_map_each (struct file_stamp, stamp, &modules->recorded_stamps)
        free(stamp);
    word_map_free(&modules->recorded_stamps);
    free(modules->vdso_path);
}

/* One that a process has mapped, or else the one beside the referrer. */
static const struct metadata *find_assembly(void *context, const char *name)
{
    const struct module *referrer = context;
    char *file_name = format_string("%s" ASSEMBLY_SUFFIX, name);
    char *directory = path_directory(referrer->path);
    char *beside = path_join(directory, file_name);
    struct module *found = NULL;
    vector_each (module, &referrer->owner->all) {
        if (strcmp((*module)->name, file_name) == 0 &&
            place_of(*module).root == place_of(referrer).root &&
            (!found || strcmp((*module)->path, beside) == 0))
            found = *module;
    }
    struct stat status;
    if (!found && !strchr(name, '/') &&
        path_status(path_split(referrer->owner->roots, beside), &status))
        found = modules_get(referrer->owner, beside, NULL, 0);
    free(file_name);
    free(directory);
    free(beside);
    return found && module_open(found) && found->assembly ? &found->assembly->metadata : NULL;
}

static struct assembly *open_assembly(struct module *module)
{
    struct assembly *assembly = allocate(1, sizeof *assembly);
    if (!pe_open(&assembly->image, mapped_file_cursor(&module->file), false) ||
        !metadata_open(&assembly->metadata, pe_metadata(&assembly->image))) {
        free(assembly);
        return NULL;
    }
    assembly->has_code = ready_to_run_open(&assembly->code, &assembly->image, &assembly->metadata);
    assembly->code.find_assembly = find_assembly;
    assembly->code.context = assembly->module = module;
    return assembly;
}

struct cursor own_vdso(void)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return (struct cursor){.failed = true};
    return cursor_over(header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}

static bool map_part(struct module *module)
{
    const struct bundle_entry *entry = &module->part;
    struct cursor whole =
        module_open(module->whole) ? mapped_file_cursor(&module->whole->file) : (struct cursor){0};
    struct cursor stored = cursor_slice(&whole, entry->offset, entry->size);
    module->file = entry->inflated_size
                       ? (struct mapped_file){.data = bundle_inflate(whole, entry),
                                              .size = entry->inflated_size}
                       : (struct mapped_file){.data = (uint8_t *)stored.data, .size = stored.size};
    errno = stored.failed ? ENOENT : EBADMSG;
    return !stored.failed && module->file.data;
}

static bool map_contents(struct module *module)
{
    if (module->whole)
        return map_part(module);
    module->is_from_held_file = map_held_file(module, &module->file);
    if (module->is_from_held_file)
        return true;
    if (strcmp(module->path, VDSO_PATH) != 0)
        return mapped_file_open_in(&module->file, place_of(module));
    if (module->owner->vdso_path)
        return mapped_file_open(&module->file, module->owner->vdso_path);
    struct cursor vdso = own_vdso();
    module->file =
        (struct mapped_file){.data = copy_bytes(vdso.data, vdso.size), .size = vdso.size};
    return true;
}

static bool is_same_mapping(const struct mapped_file *a, const struct mapped_file *b)
{
    struct file_stamp stamps[] = {file_stamp_of(&a->status), file_stamp_of(&b->status)};
    return memcmp(&stamps[0], &stamps[1], sizeof stamps[0]) == 0;
}

/* A debug file may have been installed, or written over, since the other was read. */
static bool has_same_files(struct module *module, const struct module *other)
{
    if (!other->elf || strcmp(other->path, module->path) != 0 ||
        !is_same_mapping(&other->file, &module->file))
        return false;
    if (!other->elf->sought_debug_file)
        return true;
    elf_file_debug_elf(module->elf);
    return is_same_mapping(&other->elf->debug_mapping, &module->elf->debug_mapping);
}

/* Exchanges the ELF file that was just opened and checked for one that has been worked on. */
static bool borrow_elf(struct module *module)
{
    const struct modules *others = module->owner->read_before;
    if (!others || !module->elf || !module->file.mapped_size)
        return false;
    uint32_t hash = (uint32_t)hash_bytes(module->path, strlen(module->path));
    uint32_t number;
    for (size_t probe = 0; (number = hash_index_next(&others->index, hash, &probe));) {
        struct module *other = others->all.items[number - 1];
        if (!has_same_files(module, other))
            continue;
        elf_file_close(module->elf);
        module->lender = other;
        module->elf = other->elf;
        module->is_precompiled = other->is_precompiled;
        return true;
    }
    return false;
}

/* Another machine may have another file at the path, and an older one. */
static bool lacks_stamp(const struct module *module)
{
    const struct module *file = module->whole ? module->whole : module;
    return module->owner->needs_stamps && file->held_key &&
           !pointer_map_get(&module->owner->recorded_stamps, file->stamp.contents);
}

/* Returns what is wrong with the file, or NULL. */
static const char *read_contents(struct module *module)
{
    if (module->whole && module_open(module->whole) && !module->whole->is_from_held_file &&
        (module->whole->parts_have_changed ||
         !file_stamp_holds(&module->whole->stamp, &module->whole->file.status)))
        return "it has changed since it was mapped";
    if (!map_contents(module))
        return errno == ENOENT    ? "it was deleted, or is on another machine"
               : errno == EBADMSG ? "its compressed contents are damaged"
                                  : strerror(errno);
    if (!module->build_id.size && (module->owner->is_from_elsewhere || lacks_stamp(module)))
        return "the recording is from another machine and has no build id for it";
    if (!module->is_from_held_file &&
        (module->changed_since_mapped || (!module->build_id.size && module->stamp.change_time &&
                                          !file_stamp_holds(&module->stamp, &module->file.status))))
        return "it has changed since it was mapped";
    module->elf = elf_file_open(module->owner->roots, module->path, &module->file);
    if (!module->elf)
        module->assembly = open_assembly(module);
    if (module->build_id.size &&
        (!module->elf || !build_id_equal(&module->build_id, &module->elf->build_id)))
        return "it was replaced (its build id differs)";
    if (borrow_elf(module))
        return NULL;
    for (size_t i = 0; module->elf && i < runtime_count; i++)
        module->is_precompiled |= runtimes[i].precompiled_symbol &&
                                  elf_file_exports(module->elf, runtimes[i].precompiled_symbol);
    module->is_precompiled |= module->assembly != NULL;
    return module->elf || module->assembly ? NULL : "it is neither ELF nor a .NET assembly";
}

char *module_path_for_later(const struct module *module)
{
    bool is_another = module->changed_since_mapped || is_another_now(module);
    return format_string("%s%s", place_of(module).inside, is_another ? DELETED_SUFFIX : "");
}

bool module_open(struct module *module)
{
    if (!module->opened && !module->is_memory) {
        module->opened = true;
        const char *problem = read_contents(module);
        if (problem) {
            warn_to(module->owner->warnings, "cannot use %s: %s; no names can be read from it",
                    module->path, problem);
            close_contents(module);
        }
    }
    return module->elf || module->assembly;
}

const struct elf_symbols *module_load_symbols(struct module *module)
{
    struct module *keeper = module->lender ? module->lender : module;
    if (!keeper->has_symbols)
        elf_symbols_load(&keeper->symbols, keeper->elf);
    keeper->has_symbols = true;
    return &keeper->symbols;
}

const struct elf_symbol *module_symbol_at(struct module *module, uint64_t address)
{
    return elf_symbols_find(module_load_symbols(module), module->elf, address);
}
