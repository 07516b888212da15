#include "tools/merge/joins/event_stacks.h"

static uint32_t add_code(struct profile *profile, struct profile_code code)
{
    vector_push(&profile->codes, code);
    return (uint32_t)profile->codes.count - 1;
}

static uint32_t add_frame(struct profile *profile, uint32_t code, uint32_t position)
{
    vector_push(&profile->frames, (struct profile_frame){code, 0, position, NO_IL_OFFSET});
    return (uint32_t)profile->frames.count - 1;
}

uint32_t event_stacks_leaf(struct event_stacks *stacks, const char *name)
{
    struct profile *profile = stacks->merger->profile;
    uint32_t number = profile_intern(profile, name);
    if (*name && !word_map_get(&stacks->leaves, number))
        word_map_put(&stacks->leaves, number, profile_add_bare_frame(profile, number));
    return (uint32_t)word_map_get(&stacks->leaves, number);
}

/* `text` is a name, a file and a line with tabs between them. */
static uint32_t named_frame(struct event_stacks *stacks, char *text)
{
    struct profile *profile = stacks->merger->profile;
    uint32_t name = profile_intern(profile, strsep(&text, "\t"));
    struct profile_position position = {.file = profile_intern(profile, strsep(&text, "\t"))};
    position.line = text && position.file ? (uint32_t)strtoul(text, NULL, 10) : 0;
    uint32_t code = (uint32_t)word_map_get(&stacks->methods, name);
    if (!code) {
        code = add_code(
            profile,
            (struct profile_code){.name = name, .kind = CODE_OTHER_JIT, .flags = CODE_IS_MANAGED});
        word_map_put(&stacks->methods, name, code);
    }
    uint64_t key = word_of_pair(code, position.line);
    if (!word_map_get(&stacks->lines, key)) {
        uint32_t number = position.line ? (uint32_t)profile->positions.count : 0;
        if (number)
            vector_push(&profile->positions, position);
        word_map_put(&stacks->lines, key, add_frame(profile, code, number));
    }
    return (uint32_t)word_map_get(&stacks->lines, key);
}

static void add_named_frames(struct event_stacks *stacks, const char *lines)
{
    char *copy = copy_string(lines);
    char *rest = NULL;
    for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        uint32_t frame = named_frame(stacks, line);
        vector_push(&stacks->merger->frames, frame);
    }
    free(copy);
}

bool field_has_frames(const struct jitagent_event *event, const struct jitagent_field *field)
{
    /* There the program chooses the names of the fields. */
    return event->type != JITAGENT_EVENT_EVENTSOURCE && field->kind == JITAGENT_FIELD_TEXT &&
           strcmp(field->name, "frames") == 0;
}

bool event_has_stack(const struct jitagent_event *event)
{
    bool has_stack = event->frame_count;
    for (uint32_t i = 0; i < event->field_count; i++)
        has_stack |= field_has_frames(event, &event->fields[i]);
    return has_stack;
}

uint32_t event_stacks_add(struct event_stacks *stacks, struct thread *thread,
                          const struct jitagent_event *event, uint32_t leaf, uint8_t *end)
{
    bool is_whole = event_has_stack(event) && !(event->flags & JITAGENT_EVENT_STACK_IS_CUT);
    *end = is_whole ? STACK_WHOLE : STACK_CHAIN_ENDED;
    if (leaf)
        vector_push(&stacks->merger->frames, leaf);
    for (uint32_t i = 0; i < event->field_count; i++) {
        if (field_has_frames(event, &event->fields[i]))
            add_named_frames(stacks, event->fields[i].text);
    }
    return sample_merger_stack(stacks->merger, thread, event->frames, event->frame_count, end);
}

void event_stacks_free(struct event_stacks *stacks)
{
    word_map_free(&stacks->leaves);
    word_map_free(&stacks->methods);
    word_map_free(&stacks->lines);
}
