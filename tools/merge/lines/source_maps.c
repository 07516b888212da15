#include "tools/merge/lines/source_maps.h"

#include "tools/merge/lines/script.h"

#include <ctype.h>

enum {
    WITHOUT_MAP = 1
};

struct function {
    const char *name;
    const char *path;
    uint32_t line, column; /* from 1; the column is 0 if it is not given */
};

static uint32_t cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || !isdigit((unsigned char)colon[1]) || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

static bool split_name(char *text, struct function *function)
{
    char *blank = strstr(text, " /");
    if (!blank)
        return false;
    *blank = '\0';
    uint32_t last = cut_number(blank + 1);
    uint32_t line = cut_number(blank + 1);
    *function = (struct function){text, blank + 1, line ? line : last, line ? last : 0};
    return last != 0;
}

static struct script *as_script(uint64_t value)
{
    return value == WITHOUT_MAP ? NULL : (struct script *)(uintptr_t)value;
}

static struct script *find_script(struct source_maps *maps, struct rooted_path path,
                                  const struct warnings *warnings)
{
    uint64_t key = hash_bytes(path.inside, strlen(path.inside)) ^ hash_word((uintptr_t)path.root);
    if (!word_map_get(&maps->scripts, key))
        word_map_put(&maps->scripts, key,
                     LARGER((uintptr_t)script_open(path, warnings), (uintptr_t)WITHOUT_MAP));
    return as_script(word_map_get(&maps->scripts, key));
}

/* To be freed; NULL if the function has no source. */
static char *name_in_source(const struct script *script, struct function function)
{
    uint32_t line = function.line - 1;
    const struct source_segment *segment = function.column
                                               ? script_place(script, line, function.column - 1)
                                               : script_line(script, line);
    /* At the very start is the script's top level, which in a bundle belongs to no one source. */
    if (!segment || (function.line == 1 && function.column == 1))
        return NULL;
    const char *source = strings_at(&script->map.strings, segment->source);
    if (!function.column)
        return format_string("%s %s:%u", function.name, source, segment->line + 1);
    const char *last = function.name + strlen(function.name);
    while (last > function.name && (isalnum((unsigned char)last[-1]) || strchr("_$#", last[-1])))
        last--;
    const char *own = script_function_name(script, line, function.column - 1, last);
    return format_string("%.*s%s %s:%u:%u", (int)(last - function.name), function.name,
                         own ? own : last, source, segment->line + 1, segment->column + 1);
}

void source_maps_rename(struct source_maps *maps, struct profile *profile, uint32_t number,
                        const struct machine *machine, const struct process *process)
{
    if (word_map_get(&maps->codes, number))
        return;
    struct profile_code *code = &profile->codes.items[number];
    const struct warnings *warnings = machine->modules.warnings;
    char *text = copy_string(profile_string(profile, code->name));
    struct function function;
    struct script *script =
        split_name(text, &function)
            ? find_script(maps, (struct rooted_path){process->container.root, function.path},
                          warnings)
            : NULL;
    uint64_t loaded = machine_wall_time(machine, code->load_time);
    if (script && loaded && script->written > loaded) {
        warn_to(warnings, "the source map of %s is not used: it was rebuilt after it was loaded",
                function.path);
        script = NULL;
    }
    char *name = script ? name_in_source(script, function) : NULL;
    if (name)
        code->name = profile_intern(profile, name);
    word_map_put(&maps->codes, number, script ? (uintptr_t)script : WITHOUT_MAP);
    free(name);
    free(text);
}

static void move_line(struct positions *positions, const struct script *script, uint32_t *position)
{
    struct profile *profile = positions->profile;
    uint32_t line = script ? profile->positions.items[*position].line : 0;
    const struct source_segment *segment = line ? script_line(script, line - 1) : NULL;
    if (!segment)
        return;
    const struct root *root =
        *position < profile->position_roots.count ? profile->position_roots.items[*position] : NULL;
    *position = positions_add(positions, NULL, strings_at(&script->map.strings, segment->source),
                              segment->line + 1, 0);
    while (profile->position_roots.count < profile->positions.count)
        vector_push(&profile->position_roots, root);
}

void source_maps_move_lines(const struct source_maps *maps, struct positions *positions)
{
    struct profile *profile = positions->profile;
    if (!maps->scripts.count)
        return;
    vector_each (frame, &profile->frames)
        move_line(positions, as_script(word_map_get(&maps->codes, frame->code)), &frame->position);
    for (size_t i = 0; i < profile->codes.count; i++) {
        const struct profile_code *code = &profile->codes.items[i];
        const struct script *script = as_script(word_map_get(&maps->codes, i));
        for (uint32_t mark = 0; script && mark < code->mark_count; mark++)
            move_line(positions, script, &profile->marks.items[code->first_mark + mark].position);
    }
}

void source_maps_free(struct source_maps *maps)
{
    pointer_map_each (void, script, &maps->scripts)
        script_close(as_script((uintptr_t)script));
    word_map_free(&maps->scripts);
    word_map_free(&maps->codes);
}
