#include "agent/host/symbol_probe.h"

#include <link.h>
#include <stddef.h>
#include <stdint.h>

/* The table is four words, a Bloom filter, the buckets, and then for each symbol its hash, whose
 * lowest bit marks the last one of a bucket. */
static bool has_hash(const uint32_t *table, uint32_t hash)
{
    const uint32_t bucket_count = table[0];
    const uint32_t first_symbol = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    uint32_t symbol = bucket_count ? buckets[hash % bucket_count] : 0;
    if (!symbol || symbol < first_symbol)
        return false;
    for (const uint32_t *entry = buckets + bucket_count + (symbol - first_symbol);; entry++) {
        if ((*entry | 1) == (hash | 1))
            return true;
        if (*entry & 1)
            return false;
    }
}

struct search {
    uint32_t hash;
    uintptr_t inside; /* 0 for every file */
};

static int may_define(struct dl_phdr_info *file, size_t size, void *context)
{
    const struct search *search = context;
    bool is_meant = !search->inside;
    (void)size;
    const ElfW(Dyn) *entry = NULL;
    for (size_t i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        uintptr_t start = file->dlpi_addr + segment->p_vaddr;
        is_meant |= segment->p_type == PT_LOAD && search->inside - start < segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC)
            entry = (const void *)start;
    }
    if (!entry || !is_meant)
        return false;
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_GNU_HASH)
        entry++;
    if (entry->d_tag == DT_NULL)
        return true;
    /* glibc relocates these entries, except the vdso's; musl does not. */
    uintptr_t table = entry->d_un.d_ptr;
    if (table < file->dlpi_addr)
        table += file->dlpi_addr;
    return has_hash((const uint32_t *)table, search->hash);
}

bool symbol_may_exist_in(const void *inside, const char *name)
{
    struct search search = {5381, (uintptr_t)inside};
    for (; *name; name++)
        search.hash = search.hash * 33 + (unsigned char)*name;
    return dl_iterate_phdr(may_define, &search) != 0;
}

bool symbol_may_exist(const char *name)
{
    return symbol_may_exist_in(NULL, name);
}
