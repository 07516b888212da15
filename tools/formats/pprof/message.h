/* The parts of a pprof message, which may come in any order, found and ready to be read. */
#ifndef TOOLS_FORMATS_PPROF_MESSAGE_H
#define TOOLS_FORMATS_PPROF_MESSAGE_H

#include "tools/base/hash.h"
#include "tools/base/memory.h"
#include "tools/formats/pprof/fields.h"
#include "tools/formats/protobuf_reader.h"

struct pprof_parts {
    VECTOR(struct cursor) list;
    struct word_map by_id; /* places in the list, from 1 */
};

struct pprof_message {
    struct cursor whole; /* the samples are read from here */
    struct pprof_parts types, mappings, locations, functions;
    struct cursor period_type;
    VECTOR(char *) strings;
    const char *fault; /* the first thing that was found wrong, or NULL */
};

/* The last value of each of a message's fields that are single numbers. */
struct pprof_numbers {
    uint64_t of[PROFILE_DOC_URL + 1];
};

struct pprof_list {
    VECTOR(uint64_t) numbers;
};

/* It refers to `bytes`. After a fault, these functions still return something harmless. */
void pprof_message_init(struct pprof_message *message, struct cursor bytes);
void pprof_message_free(struct pprof_message *message);

void pprof_fault(struct pprof_message *message, const char *fault);
struct pprof_numbers pprof_numbers(struct pprof_message *message, struct cursor part);
const char *pprof_string(struct pprof_message *message, uint64_t index);

/* The place of a part in its list, from 1; or 0 after a fault. */
size_t pprof_find(struct pprof_message *message, const struct pprof_parts *parts, uint64_t id);

/* Replaces the list by a repeated field's numbers, whether or not they are packed. */
void pprof_read_list(struct pprof_message *message, struct cursor part, unsigned number,
                     struct pprof_list *list);

/* Steps to the next part with this field number. */
bool pprof_next_part(struct cursor *whole, unsigned number, struct cursor *part);

#endif
