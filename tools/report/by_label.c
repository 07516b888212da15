#include "tools/report/by_label.h"

#include "common/text.h"
#include "tools/formats/labels.h"
#include "tools/formats/requests.h"
#include "tools/formats/stack_end.h"
#include "tools/report/view.h"

#include <fnmatch.h>
#include <stdio.h>

#define THREAD_KEY "thread"

/* Of one key, any pattern may match. */
struct condition {
    char *key;
    VECTOR(char *) patterns;
};

struct chooser {
    struct profile *profile;
    VECTOR(struct condition) conditions;
    VECTOR(char *) root_keys;
    struct word_map verdicts; /* by thread and set of labels: 1 more than whether they match */
    struct word_map roots;    /* by the same: a node of `stacks` */
    struct word_map frames;   /* by name */
    struct word_map copies;   /* by new root and old node */
    struct tree stacks;
    VECTOR(uint32_t) path;
};

/* Valid until the profile gets another string. */
static const char *value_of(const struct profile *profile, uint32_t thread, uint32_t set,
                            const char *key)
{
    uint32_t name = profile->threads.items[thread].name;
    if (name && strcmp(key, THREAD_KEY) == 0 && !labels_value(profile, set, key))
        return profile_string(profile, name);
    return labels_shown_value(profile, set, key);
}

static bool check_key(const struct strings *known, const char *key, struct error *error)
{
    if (strings_find(known, key))
        return true;
    char buffer[600];
    struct text choices = text_over(buffer, sizeof buffer);
    for (uint32_t i = 1; i < strings_count(known); i++)
        text_add_item(&choices, ", ", strings_at(known, i));
    bool is_of_requests = strcmp(key, LABEL_ENDPOINT) == 0 || strcmp(key, LABEL_REQUEST) == 0;
    return error_set(error, "nothing in the profile has the label '%s'%s; its keys are: %s", key,
                     is_of_requests ? ", which comes from record --requests" : "", buffer);
}

static bool check_keys(const struct chooser *chooser, struct error *error)
{
    struct strings known = {0};
    labels_list_keys(chooser->profile, &known);
    strings_intern(&known, THREAD_KEY);
    bool are_known = true;
    vector_each (condition, &chooser->conditions)
        are_known = are_known && check_key(&known, condition->key, error);
    vector_each (key, &chooser->root_keys)
        are_known = are_known && check_key(&known, *key, error);
    strings_free(&known);
    return are_known;
}

static struct condition *condition_for(struct chooser *chooser, char *key)
{
    vector_each (condition, &chooser->conditions) {
        if (strcmp(condition->key, key) == 0)
            return condition;
    }
    vector_push(&chooser->conditions, (struct condition){.key = key});
    return &chooser->conditions.items[chooser->conditions.count - 1];
}

/* A comma belongs to the pattern unless a KEY= follows, as in "GET /{n:range(1,9)}". */
static bool parse_conditions(struct chooser *chooser, char *rest, struct error *error)
{
    while (rest) {
        char *key = strsep(&rest, "=");
        if (!rest)
            return error_set(error, "--where takes KEY=PATTERN, and '%s' has no '='", key);
        char *comma = strchr(rest, ',');
        while (comma && comma[1 + strcspn(comma + 1, ",=")] != '=')
            comma = strchr(comma + 1, ',');
        struct condition *condition = condition_for(chooser, key);
        vector_push(&condition->patterns, rest);
        if (comma)
            *comma = '\0';
        rest = comma ? comma + 1 : NULL;
    }
    return true;
}

static bool meets(const struct profile *profile, const struct condition *condition, uint32_t thread,
                  uint32_t set)
{
    const char *value = value_of(profile, thread, set, condition->key);
    char tid[16];
    snprintf(tid, sizeof tid, "%u", profile->threads.items[thread].tid);
    vector_each (pattern, &condition->patterns) {
        if (strcmp(*pattern, value) == 0 || fnmatch(*pattern, value, 0) == 0 ||
            (strcmp(condition->key, THREAD_KEY) == 0 && strcmp(*pattern, tid) == 0))
            return true;
    }
    return false;
}

static bool is_kept(struct chooser *chooser, uint32_t thread, uint32_t set)
{
    uint64_t verdict = word_map_get(&chooser->verdicts, word_of_pair(thread, set));
    if (verdict)
        return verdict - 1;
    bool meets_all = true;
    vector_each (condition, &chooser->conditions)
        meets_all = meets_all && meets(chooser->profile, condition, thread, set);
    word_map_put(&chooser->verdicts, word_of_pair(thread, set), 1 + meets_all);
    return meets_all;
}

static bool explain_no_match(const struct chooser *chooser, const char *where, struct error *error)
{
    const size_t most_choices = 20;
    const struct profile *profile = chooser->profile;
    const char *key = chooser->conditions.items[0].key;
    char buffer[800];
    struct text choices = text_over(buffer, sizeof buffer);
    struct strings seen = {0};
    vector_each (sample, &profile->samples) {
        const char *value = value_of(profile, sample->thread, sample->labels, key);
        if (strings_find(&seen, value) || !*value)
            continue;
        bool is_last = strings_intern(&seen, value) > most_choices;
        text_add_item(&choices, ", ", is_last ? "and more" : value);
        if (is_last)
            break;
    }
    strings_free(&seen);
    return error_set(error, "no sample matches '%s'; the values of %s are: %s", where, key, buffer);
}

static bool keep_matches(struct chooser *chooser, const char *where, struct error *error)
{
    struct profile *profile = chooser->profile;
    size_t samples = 0;
    size_t events = 0;
    vector_each (sample, &profile->samples) {
        if (is_kept(chooser, sample->thread, sample->labels))
            profile->samples.items[samples++] = *sample;
    }
    vector_each (event, &profile->runtime_events) {
        if (is_kept(chooser, event->thread, event->labels))
            profile->runtime_events.items[events++] = *event;
    }
    size_t requests = 0;
    vector_each (request, &profile->requests) {
        if (is_kept(chooser, request->thread, request->labels))
            profile->requests.items[requests++] = *request;
    }
    if (!samples && !events && !requests)
        return explain_no_match(chooser, where, error);
    profile->samples.count = samples;
    profile->requests.count = requests;
    profile->runtime_events.count = events;
    return true;
}

static uint32_t add_frame(struct chooser *chooser, uint32_t parent, const char *text)
{
    uint32_t name = profile_intern(chooser->profile, text);
    uint32_t frame = (uint32_t)word_map_get(&chooser->frames, name);
    if (!frame) {
        struct profile *profile = chooser->profile;
        frame = profile_add_bare_frame(profile, name);
        profile->codes.items[profile->frames.items[frame].code].flags = CODE_IS_MARK;
        word_map_put(&chooser->frames, name, frame);
    }
    return tree_add_child(&chooser->stacks, parent, frame);
}

static uint32_t root_for(struct chooser *chooser, uint32_t thread, uint32_t set)
{
    uint32_t root = (uint32_t)word_map_get(&chooser->roots, word_of_pair(thread, set));
    if (root)
        return root;
    vector_each (key, &chooser->root_keys) {
        char *name = format_string("[%s=%s]", *key, value_of(chooser->profile, thread, set, *key));
        root = add_frame(chooser, root, name);
        free(name);
    }
    word_map_put(&chooser->roots, word_of_pair(thread, set), root);
    return root;
}

static uint32_t move_stack(struct chooser *chooser, uint32_t root, uint32_t stack, unsigned end)
{
    const struct tree_node *old = chooser->profile->stacks.nodes.items;
    if (profile_lacks_cut_mark(chooser->profile, end))
        root = add_frame(chooser, root, TRUNCATED_NAME);
    uint32_t node = 0;
    for (; stack && !(node = (uint32_t)word_map_get(&chooser->copies, word_of_pair(root, stack)));
         stack = old[stack].parent)
        vector_push(&chooser->path, stack);
    for (node = node ? node : root; chooser->path.count;) {
        stack = chooser->path.items[--chooser->path.count];
        node = tree_add_child(&chooser->stacks, node, old[stack].label);
        word_map_put(&chooser->copies, word_of_pair(root, stack), node);
    }
    return node;
}

static void add_roots(struct chooser *chooser)
{
    struct profile *profile = chooser->profile;
    tree_init(&chooser->stacks);
    vector_each (sample, &profile->samples) {
        uint32_t root = root_for(chooser, sample->thread, sample->labels);
        sample->stack = move_stack(chooser, root, sample->stack, sample->end);
        if (sample->logical_stack)
            sample->logical_stack =
                move_stack(chooser, root, sample->logical_stack, sample->logical_end);
    }
    vector_each (event, &profile->runtime_events) {
        if (event->stack)
            event->stack = move_stack(chooser, root_for(chooser, event->thread, event->labels),
                                      event->stack, event->end);
    }
    tree_free(&profile->stacks);
    hash_index_free(&chooser->stacks.index);
    profile->stacks = chooser->stacks;
    profile->cuts_are_frames = true;
}

static bool uses_key(const struct chooser *chooser, const char *key)
{
    bool is_used = false;
    vector_each (condition, &chooser->conditions)
        is_used |= strcmp(condition->key, key) == 0;
    vector_each (root, &chooser->root_keys)
        is_used |= strcmp(*root, key) == 0;
    return is_used;
}

/* Where requests were followed in bursts, only those know endpoints and logical stacks. */
static void weigh_for_keys(const struct chooser *chooser)
{
    if (uses_key(chooser, LABEL_REQUEST) || uses_key(chooser, LABEL_TRACE) ||
        uses_key(chooser, LABEL_SPAN))
        profile_drop_request_weights(chooser->profile);
    else if (uses_key(chooser, LABEL_ENDPOINT) || chooser->profile->stacks_are_logical)
        profile_use_request_weights(chooser->profile);
}

bool choose_by_labels(struct profile *profile, struct label_choice choice, struct error *error)
{
    struct chooser chooser = {.profile = profile};
    char *where = choice.where ? copy_string(choice.where) : NULL;
    char *by = choice.by ? copy_string(choice.by) : NULL;
    for (char *rest = by; rest;) {
        char *key = strsep(&rest, ",");
        vector_push(&chooser.root_keys, key);
    }
    bool is_chosen = parse_conditions(&chooser, where, error) &&
                     ((!choice.where && !by) || check_keys(&chooser, error));
    if (is_chosen)
        weigh_for_keys(&chooser);
    if (is_chosen && chooser.conditions.count)
        is_chosen = keep_matches(&chooser, choice.where, error);
    if (is_chosen && by)
        add_roots(&chooser);
    vector_each (condition, &chooser.conditions)
        vector_free(&condition->patterns);
    vector_free(&chooser.conditions);
    vector_free(&chooser.root_keys);
    vector_free(&chooser.path);
    word_map_free(&chooser.verdicts);
    word_map_free(&chooser.roots);
    word_map_free(&chooser.frames);
    word_map_free(&chooser.copies);
    free(where);
    free(by);
    return is_chosen;
}
