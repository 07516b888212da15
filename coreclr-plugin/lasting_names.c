#include "coreclr-plugin/lasting_names.h"

#include "common/basics.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Returns the key's name. Without one it stores `added`, if that is not NULL. */
static const struct lasting_name *probe(struct lasting_names *names, uint64_t key,
                                        const struct lasting_name *added)
{
    size_t home = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LASTING_NAME_BITS);
    for (size_t i = 0; i < COUNT_OF(names->slots); i++) {
        size_t index = (home + i) % COUNT_OF(names->slots);
        const struct lasting_name *found = names->slots[index];
        if (!found &&
            (!added || atomic_compare_exchange_strong(&names->slots[index], &found, added)))
            return added;
        if (found->key == key)
            return found;
    }
    return NULL;
}

const struct lasting_name *lasting_names_find(struct lasting_names *names, uint64_t key)
{
    return probe(names, key, NULL);
}

const struct lasting_name *lasting_names_add(struct lasting_names *names, uint64_t key,
                                             uint64_t detail, const char *text)
{
    size_t size = strlen(text) + 1;
    struct lasting_name *added =
        lasting_names_are_full(names) ? NULL : malloc(sizeof *added + size);
    if (added) {
        *added = (struct lasting_name){key, detail};
        memcpy(added->text, text, size);
    }
    const struct lasting_name *kept = probe(names, key, added);
    if (kept != added)
        free(added);
    else if (added)
        names->count++;
    return kept;
}

uint64_t key_of_text(const char *text)
{
    uint64_t key = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (; *text; text++)
        key = (key ^ (uint8_t)(*text >= 'A' && *text <= 'Z' ? *text + 'a' - 'A' : *text)) *
              UINT64_C(0x100000001b3);
    return key | 1;
}
