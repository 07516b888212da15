#include "tools/formats/pprof/message.h"

#define DAMAGED "it is cut or damaged"

void pprof_fault(struct pprof_message *message, const char *fault)
{
    message->fault = message->fault ? message->fault : fault;
}

struct pprof_numbers pprof_numbers(struct pprof_message *message, struct cursor part)
{
    struct pprof_numbers numbers = {0};
    for (struct protobuf_field field; protobuf_next(&part, &field);) {
        if (!field.has_bytes && field.number < COUNT_OF(numbers.of))
            numbers.of[field.number] = field.value;
    }
    if (part.failed)
        pprof_fault(message, DAMAGED);
    return numbers;
}

const char *pprof_string(struct pprof_message *message, uint64_t index)
{
    if (index < message->strings.count)
        return message->strings.items[index];
    pprof_fault(message, "it refers to a string that it does not have");
    return "";
}

size_t pprof_find(struct pprof_message *message, const struct pprof_parts *parts, uint64_t id)
{
    size_t place = word_map_get(&parts->by_id, id);
    if (!place)
        pprof_fault(message, "it refers to a location or a function that it does not have");
    return place;
}

void pprof_read_list(struct pprof_message *message, struct cursor part, unsigned number,
                     struct pprof_list *list)
{
    list->numbers.count = 0;
    for (struct protobuf_field field; protobuf_next(&part, &field);) {
        if (field.number != number)
            continue;
        if (!field.has_bytes)
            vector_push(&list->numbers, field.value);
        while (cursor_left(&field.bytes) && !field.bytes.failed)
            vector_push(&list->numbers, cursor_uleb128(&field.bytes));
        part.failed |= field.bytes.failed;
    }
    if (part.failed)
        pprof_fault(message, DAMAGED);
}

bool pprof_next_part(struct cursor *whole, unsigned number, struct cursor *part)
{
    for (struct protobuf_field field; protobuf_next(whole, &field);) {
        *part = field.bytes;
        if (field.number == number && field.has_bytes)
            return true;
    }
    return false;
}

/* The id is the first field of all that have one. */
static void add_part(struct pprof_message *message, struct pprof_parts *parts, struct cursor part)
{
    vector_push(&parts->list, part);
    word_map_put(&parts->by_id, pprof_numbers(message, part).of[1], parts->list.count);
}

static void add_string(struct pprof_message *message, struct cursor bytes)
{
    size_t size = cursor_left(&bytes);
    char *text = allocate(size + 1, 1);
    cursor_copy(&bytes, text, size);
    vector_push(&message->strings, text);
}

void pprof_message_init(struct pprof_message *message, struct cursor bytes)
{
    *message = (struct pprof_message){.whole = bytes};
    for (struct protobuf_field field; protobuf_next(&bytes, &field);) {
        switch (field.has_bytes ? field.number : 0) {
        case PROFILE_SAMPLE_TYPE: add_part(message, &message->types, field.bytes); break;
        case PROFILE_MAPPING: add_part(message, &message->mappings, field.bytes); break;
        case PROFILE_LOCATION: add_part(message, &message->locations, field.bytes); break;
        case PROFILE_FUNCTION: add_part(message, &message->functions, field.bytes); break;
        case PROFILE_STRING: add_string(message, field.bytes); break;
        case PROFILE_PERIOD_TYPE: message->period_type = field.bytes; break;
        default: break;
        }
    }
    if (bytes.failed)
        pprof_fault(message, DAMAGED);
    else if (!message->strings.count || *message->strings.items[0])
        pprof_fault(message, "it has no table of strings that begins with the empty one");
    else if (!message->types.list.count)
        pprof_fault(message, "it has no sample types");
}

void pprof_message_free(struct pprof_message *message)
{
    struct pprof_parts *all[] = {&message->types, &message->mappings, &message->locations,
                                 &message->functions};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        vector_free(&all[i]->list);
        word_map_free(&all[i]->by_id);
    }
    vector_each (text, &message->strings)
        free(*text);
    vector_free(&message->strings);
}
