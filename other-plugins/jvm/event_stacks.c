#include "other-plugins/jvm/event_stacks.h"

#include "agent/events/emit.h"
#include "other-plugins/jvm/methods.h"
#include "other-plugins/jvm/spelling.h"

#include <stdlib.h>

enum {
    MOST_TEXTS = 6,
    LONGEST_LINE = 6000, /* a name and a file are shorter */
    LONGEST_TYPE = 1024,
};

struct spelling {
    struct jitagent_field fields[1 + MOST_TEXTS + 2]; /* it is freed by their address */
    char type[LONGEST_TYPE];
    char texts[MOST_TEXTS][JITAGENT_MAX_NAME];
};

bool java_stack_walk(struct java_stack *stack)
{
    jvmtiEnv *jvmti = stack->jvmti;
    const jint capacity = JITAGENT_MAX_EVENT_FRAMES + 1;
    if (stack->frames || !(stack->frames = malloc(capacity * sizeof *stack->frames)))
        return stack->key;
    if ((*jvmti)->GetClassSignature(jvmti, stack->type, &stack->signature, NULL) != 0 ||
        (*jvmti)->GetStackTrace(jvmti, NULL, 0, capacity, stack->frames, &stack->frame_count) != 0)
        return false;
    uint64_t hash = 0;
    for (const char *letter = stack->signature; *letter; letter++)
        hash = java_frame_hash(hash, (jvmtiFrameInfo){NULL, *letter});
    for (jint i = 0; i < stack->frame_count; i++)
        hash = java_frame_hash(hash, stack->frames[i]);
    stack->key = hash | 1;
    return true;
}

/* A class file may have tabs and line ends in its names. */
static void add_column(struct text *text, const char *column)
{
    char *start = text->data + text->length;
    text_add(text, column);
    while ((start = strpbrk(start, "\t\n")))
        *start = ' ';
    text_add_char(text, '\t');
}

static void add_frame(struct text *text, jvmtiEnv *jvmti, jvmtiFrameInfo frame)
{
    const struct java_method *method = methods_find(jvmti, frame.method);
    add_column(text, method ? method->name : "[unknown]");
    add_column(text, method ? method->file : "");
    text_add_number(text, method ? java_method_line(method, (jint)frame.location) : 0, 10);
    text_add_char(text, '\n');
}

static void add_frames(struct java_stack *stack, struct spelling *spelling)
{
    jint count = SMALLER(stack->frame_count, JITAGENT_MAX_EVENT_FRAMES);
    jint done = 0;
    if (methods_lock()) {
        for (size_t i = 0; i < MOST_TEXTS && done < count; i++) {
            struct text text = text_over(spelling->texts[i], sizeof spelling->texts[i]);
            while (done < count && text.capacity - text.length > LONGEST_LINE)
                add_frame(&text, stack->jvmti, stack->frames[done++]);
            spelling->fields[stack->event.field_count++] = text_field("frames", text.data);
        }
        methods_unlock();
    }
    stack->event.flags = done < stack->frame_count ? JITAGENT_EVENT_STACK_IS_CUT : 0;
}

bool java_stack_spell(struct java_stack *stack)
{
    if (stack->fields || !java_stack_walk(stack))
        return stack->fields;
    struct spelling *spelling = malloc(sizeof *spelling);
    if (!spelling)
        return false;
    struct text type = text_over(spelling->type, sizeof spelling->type);
    spell_java_type(&type, stack->signature);
    spelling->fields[0] = text_field("type", type.data);
    stack->fields = spelling->fields;
    stack->event = (struct jitagent_event){
        .struct_size = sizeof stack->event, .fields = stack->fields, .field_count = 1};
    add_frames(stack, spelling);
    return true;
}

void java_stack_free(struct java_stack *stack)
{
    if (stack->signature)
        (*stack->jvmti)->Deallocate(stack->jvmti, (unsigned char *)stack->signature);
    free(stack->frames);
    free(stack->fields);
}
