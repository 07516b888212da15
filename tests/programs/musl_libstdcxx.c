/* .NET for musl needs a C++ library, and Debian has only the one for glibc. This is what that lacks
 * under musl. It is built under the name of glibc's loader, which the library asks for. */
#include <link.h>
#include <locale.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

struct found_object {
    uint64_t flags;
    void *start, *end, *link_map, *unwind_index;
};

struct search {
    uintptr_t address;
    struct found_object *found;
};

static int look_at(struct dl_phdr_info *object, size_t size, void *data)
{
    struct search *search = data;
    int is_inside = 0;
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        is_inside |= segment->p_type == PT_LOAD && search->address - start < segment->p_memsz;
        if (segment->p_type == PT_GNU_EH_FRAME)
            search->found->unwind_index = (void *)start;
    }
    return is_inside;
}

struct destructor {
    void (*destroy)(void *);
    void *object;
    struct destructor *next;
};

static pthread_key_t destructors;

static void run_destructors(void *first)
{
    for (struct destructor *each = first; each; each = each->next)
        each->destroy(each->object);
}

__attribute__((constructor)) static void make_key(void)
{
    pthread_key_create(&destructors, run_destructors);
}

/* libgcc_s has these two itself, but in an old version that musl's loader does not look at. */
uint32_t cpu_model[4] __asm__("__cpu_model");
void detect_cpu(void) __asm__("__cpu_indicator_init");

void detect_cpu(void)
{
}

char is_single_threaded __asm__("__libc_single_threaded");
int find_object(void *address, struct found_object *found) __asm__("_dl_find_object");
int at_thread_exit(void (*destroy)(void *), void *object) __asm__("__cxa_thread_atexit_impl");
uint32_t random_word(void) __asm__("arc4random");
size_t format_time(char *text, size_t size, const char *format, const struct tm *time,
                   locale_t locale) __asm__("__strftime_l");

int find_object(void *address, struct found_object *found)
{
    return dl_iterate_phdr(look_at, &(struct search){(uintptr_t)address, found}) ? 0 : -1;
}

int at_thread_exit(void (*destroy)(void *), void *object)
{
    static _Thread_local struct destructor *first;
    struct destructor *added = malloc(sizeof *added);
    if (!added)
        return -1;
    *added = (struct destructor){destroy, object, first};
    return pthread_setspecific(destructors, first = added);
}

uint32_t random_word(void)
{
    return (uint32_t)random();
}

size_t format_time(char *text, size_t size, const char *format, const struct tm *time,
                   locale_t locale)
{
    return strftime_l(text, size, format, time, locale);
}
