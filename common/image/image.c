#include "common/image/image.h"

#include "common/basics.h"
#include "common/printable.h"
#include "common/text.h"

#include <search.h>
#include <stdlib.h>

/* Overlapping methods are equal, so a search finds one of those that a range overlaps. */
static int compare_ranges(const void *left, const void *right)
{
    return (image_method_start(left) >= image_method_end(right)) -
           (image_method_start(right) >= image_method_end(left));
}

/* The lowest method that overlaps the range. */
static struct image_method *first_in(struct image *image, uint64_t start, uint64_t end)
{
    struct image_method *lowest = NULL;
    struct image_method key;
    for (void **found; start < end; end = image_method_start(lowest)) {
        key.record.code.address = start;
        key.record.code.size = end - start;
        if (!(found = tfind(&key, &image->tree, compare_ranges)))
            break;
        lowest = *found;
    }
    return lowest;
}

const struct image_method *image_find(struct image *image, uint64_t address)
{
    return first_in(image, address, address + 1);
}

#define image_each_in(method, image, start, end)                                                   \
    for (struct image_method * (method) = first_in(image, start, end); method;                     \
         (method) = first_in(image, image_method_end(method), end))

static void free_method(void *method)
{
    free(((struct image_method *)method)->symbol);
    free(method);
}

static const struct image_module *find_module(const struct image *image, uint64_t id)
{
    const struct image_module *module = id ? image->modules : NULL;
    while (module && module->record.module.id != id)
        module = module->earlier;
    return module;
}

static void load(struct image *image, const struct code_record *record)
{
    struct image_method *method = malloc(sizeof *method);
    if (!method) {
        image->out_of_memory = true;
        return;
    }
    *method = (struct image_method){*record, find_module(image, record->code.module), false, NULL};
    if (record->code.first_address)
        method->record.lines = (struct cursor){0};
    struct image_method **stored;
    while ((stored = tsearch(method, &image->tree, compare_ranges)) && *stored != method) {
        struct image_method *replaced = *stored;
        tdelete(replaced, &image->tree, compare_ranges);
        free_method(replaced);
    }
    if (!stored) {
        image->out_of_memory = true;
        free(method);
    }
}

static void move(struct image *image, const struct code_record *record)
{
    struct image_method *old = first_in(image, record->code.method, record->code.method + 1);
    if (!old || old->record.code.size != record->code.size)
        return;
    struct code_record moved = old->record;
    moved.code.address = record->code.address;
    moved.lines = (struct cursor){0};
    old->freed = true;
    load(image, &moved);
}

static void change(struct image_method *method, const struct code_record *record)
{
    uint64_t inside = image_method_start(method) - record->code.address;
    if (record->type == JITAGENT_LOG_CODE_UNLOAD) {
        method->freed = true;
    } else if (record->type == JITAGENT_LOG_CODE_OFFSETS) {
        method->record.offsets = record->offsets;
        method->record.code.offset_count = record->code.offset_count;
    } else if (record->bytes && !method->freed && inside < record->code.size &&
               method->record.code.size <= record->code.size - inside) {
        method->record.bytes = record->bytes + inside;
    }
}

void image_apply(struct image *image, const struct code_record *record)
{
    if (record->type == JITAGENT_LOG_CODE_LOAD) {
        if (!(record->code.flags & JITAGENT_CODE_BYTECODE))
            load(image, record);
    } else if (record->type == CODE_RECORD_MOVE) {
        move(image, record);
    } else if (record->type == JITAGENT_LOG_MODULE_LOAD) {
        struct image_module *module = malloc(sizeof *module);
        image->out_of_memory |= !module;
        if (module) {
            *module = (struct image_module){*record, image->modules};
            image->modules = module;
        }
    } else if (record->type == JITAGENT_LOG_MODULE_UNLOAD) {
        const struct image_module *module = find_module(image, record->module.id);
        image_each_in (method, image, 0, module ? UINT64_MAX : 0)
            method->freed |= method->module == module;
    } else {
        image_each_in (method, image, record->code.address,
                       record->code.address + record->code.size)
            change(method, record);
    }
}

/* In a quoted name the assembler still trips over these, and the linker takes @ for a version.
 * A name that starts with a dot could be a section's or a local label, which would vanish. */
static void spell_symbol(struct text *symbol, const char *name)
{
    if (name[0] == '.' || name[0] == '\0')
        text_add_char(symbol, '_');
    while (*name) {
        size_t length = printable_length(name);
        if (length == 0 || strchr("\"\\@", *name))
            text_add_char(symbol, *name == '"' ? '\'' : '_');
        else
            text_add_bytes(symbol, name, length);
        name += LARGER(length, 1);
    }
}

static int compare_symbols(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* Takes the first that is free of "NAME", "NAME [TIER]" and "NAME [TIER] at ADDRESS". */
static bool choose_symbol(struct image_method *method, void **taken)
{
    char buffer[2048];
    struct text symbol = text_over(buffer, sizeof buffer - 256);
    spell_symbol(&symbol, method->record.name);
    symbol = (struct text){buffer, sizeof buffer, symbol.length, false};
    const char *tier = method->record.tier;
    for (int attempt = 0; !symbol.full; attempt++) {
        if (attempt == 1 && *tier && strlen(tier) < 64 &&
            method->record.code.kind != JITAGENT_KIND_STUB) {
            text_add(&symbol, " [");
            spell_symbol(&symbol, tier);
            text_add_char(&symbol, ']');
        } else if (attempt > 0) {
            text_add(&symbol, " at 0x");
            text_add_number(&symbol, image_method_start(method), 16);
        }
        free(method->symbol);
        method->symbol = strdup(symbol.data);
        char **stored = method->symbol ? tsearch(method->symbol, taken, compare_symbols) : NULL;
        if (!stored || *stored == method->symbol)
            return stored != NULL;
    }
    return false;
}

static void keep(void *unused)
{
    (void)unused;
}

bool image_finish(struct image *image, bool with_freed)
{
    size_t capacity = 0;
    void *taken = NULL;
    image->count = 0;
    image_each_in (method, image, 0, UINT64_MAX) {
        if (image->out_of_memory || !method->record.bytes || (method->freed && !with_freed))
            continue;
        if (image->count == capacity) {
            capacity = capacity * 2 + 1024;
            struct image_method **grown = realloc(image->methods, capacity * sizeof *grown);
            image->methods = grown ? grown : image->methods;
            image->out_of_memory = !grown;
        }
        if (!image->out_of_memory && choose_symbol(method, &taken))
            image->methods[image->count++] = method;
        else
            image->out_of_memory = true;
    }
    tdestroy(taken, keep);
    return !image->out_of_memory;
}

void image_free(struct image *image)
{
    tdestroy(image->tree, free_method);
    free(image->methods);
    while (image->modules) {
        struct image_module *earlier = image->modules->earlier;
        free(image->modules);
        image->modules = earlier;
    }
    *image = (struct image){0};
}

size_t image_section_end(const struct image *image, size_t first)
{
    size_t end = first + 1;
    while (end < image->count &&
           image_method_start(image->methods[end]) - image_method_end(image->methods[end - 1]) <=
               IMAGE_LARGEST_GAP)
        end++;
    return end;
}
