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

static int may_define(struct dl_phdr_info *file, size_t size, void *hash)
{
    (void)size;
    const ElfW(Dyn) *entry = NULL;
    for (size_t i = 0; i < file->dlpi_phnum; i++) {
        if (file->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entry = (const void *)(file->dlpi_addr + file->dlpi_phdr[i].p_vaddr);
    }
    if (!entry)
        return false;
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_GNU_HASH)
        entry++;
    if (entry->d_tag == DT_NULL)
        return true;
    /* glibc relocates these entries, except the vdso's; musl does not. */
    uintptr_t table = entry->d_un.d_ptr;
    if (table < file->dlpi_addr)
        table += file->dlpi_addr;
    return has_hash((const uint32_t *)table, *(uint32_t *)hash);
}

bool symbol_may_exist(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return dl_iterate_phdr(may_define, &hash) != 0;
}
