#include "common/dotnet/line_table.h"

#include "common/dotnet/il_map.h"
#include "common/dotnet/symbol_file.h"

#include <pthread.h>
#include <stdlib.h>

struct known_module {
    uint64_t id;
    uint8_t mvid[16];
    struct known_module *next;
    struct symbol_file *symbols; /* NULL until they are needed */
    char path[];
};

static struct known_module *modules;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void line_table_add_module(const struct jitagent_module *module)
{
    size_t size = module->path && module->path[0] == '/' ? strlen(module->path) + 1 : 0;
    struct known_module *known = size ? calloc(1, sizeof *known + size) : NULL;
    if (!known)
        return;
    known->id = module->id;
    memcpy(known->mvid, module->guid, sizeof known->mvid);
    memcpy(known->path, module->path, size);
    line_table_remove_module(module->id);
    pthread_mutex_lock(&lock);
    known->next = modules;
    modules = known;
    pthread_mutex_unlock(&lock);
}

static struct known_module **link_to(uint64_t id)
{
    struct known_module **link = &modules;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

void line_table_remove_module(uint64_t id)
{
    pthread_mutex_lock(&lock);
    struct known_module **link = link_to(id);
    struct known_module *known = *link;
    if (known) {
        *link = known->next;
        if (known->symbols)
            symbol_file_close(known->symbols);
        free(known->symbols);
        free(known);
    }
    pthread_mutex_unlock(&lock);
}

static const struct source_lines *lines_of(uint64_t id)
{
    struct known_module *known = *link_to(id);
    if (known && !known->symbols && (known->symbols = calloc(1, sizeof *known->symbols)))
        symbol_file_open_for(known->symbols, known->path, known->mvid);
    return known && known->symbols && known->symbols->bytes ? &known->symbols->lines : NULL;
}

/* `files` has room for the names of this many bytes; a method with more has its later lines cut. */
enum {
    FILE_NAMES_SIZE = 2 * PATH_MAX
};

static uint32_t find_lines(const struct source_lines *source, const struct jitagent_code *code,
                           struct jitagent_offset *offsets, struct jitagent_line *lines,
                           char *files)
{
    memcpy(offsets, code->offsets, code->offset_count * sizeof *offsets);
    size_t offset_count = il_map_sort(offsets, code->offset_count);
    uint32_t count = 0;
    for (size_t i = 0, used = 0; i < offset_count && used + PATH_MAX <= FILE_NAMES_SIZE; i++) {
        struct text file = text_over(files + used, PATH_MAX);
        int32_t line =
            offsets[i].bytecode_offset == JITAGENT_NO_BYTECODE
                ? 0
                : source_lines_find(source, code->token, offsets[i].bytecode_offset, &file);
        const struct jitagent_line *last = count ? &lines[count - 1] : NULL;
        bool same_file = last && strcmp(last->file, file.data) == 0;
        if (line <= 0 || (same_file && last->line == (uint32_t)line))
            continue;
        lines[count++] = (struct jitagent_line){last ? offsets[i].code_offset : 0, (uint32_t)line,
                                                same_file ? last->file : file.data};
        used += same_file ? 0 : file.length + 1;
    }
    return count;
}

void line_table_load_code(struct jitagent_code code)
{
    struct jitagent_line *lines = NULL;
    pthread_mutex_lock(&lock);
    const struct source_lines *source =
        code.token && code.offset_count ? lines_of(code.module) : NULL;
    if (source)
        lines =
            malloc(code.offset_count * (sizeof *lines + sizeof *code.offsets) + FILE_NAMES_SIZE);
    if (lines) {
        struct jitagent_offset *offsets = (struct jitagent_offset *)(lines + code.offset_count);
        code.lines = lines;
        code.line_count =
            find_lines(source, &code, offsets, lines, (char *)(offsets + code.offset_count));
    }
    pthread_mutex_unlock(&lock);
    jitagent_code_load(&code);
    free(lines);
}
