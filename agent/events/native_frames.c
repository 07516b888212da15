/* libunwind is used as if on another process, through accessors of ours. Its local ones would test
 * addresses by writing to a pipe, whose descriptors the host may have closed and used again. */
#include "agent/events/native_frames.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

struct stack_bounds thread_stack_bounds(void)
{
    static _Thread_local struct stack_bounds bounds;
    pthread_attr_t attributes;
    if (!bounds.high && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low;
        size_t size;
        if (pthread_attr_getstack(&attributes, &low, &size) == 0)
            bounds = (struct stack_bounds){(uintptr_t)low, (uintptr_t)low + size};
        pthread_attr_destroy(&attributes);
    }
    return bounds;
}

static bool is_on_stack(uintptr_t address)
{
    struct stack_bounds bounds = thread_stack_bounds();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return bounds.low <= here && here <= address && address < bounds.high && address % 8 == 0;
}

uint64_t thread_stack_word(uintptr_t address)
{
    return is_on_stack(address) ? without_signature(*(const uint64_t *)address) : 0;
}

const uint64_t *thread_stack_return_slot(struct frame_registers frame)
{
    for (uintptr_t slot = frame.sp - sizeof slot; is_on_stack(slot); slot -= sizeof slot) {
        if (thread_stack_word(slot) == frame.ip)
            return (const uint64_t *)slot;
    }
    return NULL;
}

struct segment {
    uintptr_t start;
    uintptr_t end;
    uintptr_t wanted;
    unsigned wanted_flag;
};

static int find_segment(struct dl_phdr_info *library, size_t size, void *context)
{
    struct segment *segment = context;
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_LOAD && (header->p_flags & segment->wanted_flag) &&
            segment->wanted - start < header->p_memsz) {
            segment->start = start;
            segment->end = start + header->p_memsz;
            return 1;
        }
    }
    return 0;
}

static bool is_in_library(struct segment *last, uintptr_t address, unsigned flag)
{
    last->wanted = address;
    last->wanted_flag = flag;
    return (last->start <= address && address < last->end) || dl_iterate_phdr(find_segment, last);
}

void native_frames_add_generated(struct event_stack *stack, uint64_t sp)
{
    static _Thread_local struct segment runtime; /* it called us, so it stays loaded */
    uint64_t ips[8];                             /* the last ones, as a ring */
    size_t count = 0;
    uint64_t link = (uintptr_t)__builtin_frame_address(0);
    for (uint64_t last = 0; link > last && has_caller_below(link, thread_stack_word(link), sp);
         link = thread_stack_word(last = link))
        ips[count++ % COUNT_OF(ips)] = thread_stack_word(link + LINK_TO_RETURN_ADDRESS);
    size_t first = count;
    while (first && count - first < COUNT_OF(ips) &&
           !is_in_library(&runtime, ips[(first - 1) % COUNT_OF(ips)], PF_X))
        first--;
    for (; first < count && ips[first % COUNT_OF(ips)]; first++)
        event_stack_add(stack, ips[first % COUNT_OF(ips)]);
}

#include ARCH_HEADER(libunwind_names.h)
#ifdef LIBUNWIND_LIBRARY

#define SPELL(symbol) #symbol
#define FIND(library, function) ((__typeof__(&(function)))dlsym(library, SPELL(function)))

enum {
    LONGEST_RUN = 128,
    LONGEST_REMEMBERED_RUN = 24,
};

static struct {
    _Atomic(unw_addr_space_t) space; /* NULL without libunwind */
    unw_accessors_t local;
    __typeof__(&unw_init_remote) start;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_register;
} unwinder;

struct walk {
    struct frame_registers first;
    struct segment readable; /* the last one that a table was read from */
    bool lacks_rule;
};

/* The frames under a thread's managed code are the same each time. */
static _Thread_local struct {
    uint32_t count;
    uint64_t sp; /* of the first */
    struct {
        uint64_t ip;
        const uint64_t *slot;
    } frames[LONGEST_REMEMBERED_RUN];
} root;

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *context)
{
    struct walk *walk = context;
    (void)space;
    if (write)
        return -UNW_EINVAL;
    if (is_on_stack(address)) {
        *value = thread_stack_word(address);
        return 0;
    }
    if (!is_in_library(&walk->readable, address, PF_R))
        return -UNW_EINVAL;
    *value = 0;
    memcpy(value, (const void *)address, SMALLER(sizeof *value, walk->readable.end - address));
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *context)
{
    const struct frame_registers *first = &((struct walk *)context)->first;
    (void)space;
    /* The rule for a return address is that of the call before it. */
    *value = number == LIBUNWIND_PC              ? first->ip - 1
             : number == UNW_REG_SP              ? first->sp
             : number == LIBUNWIND_FRAME_POINTER ? first->bp
                                                 : 0;
    return write ? -UNW_EREADONLYREG : 0;
}

static int find_rule(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *found,
                     int needs_rule, void *context)
{
    int result = unwinder.local.find_proc_info(space, address, found, needs_rule, context);
    ((struct walk *)context)->lacks_rule |= result < 0;
    return result;
}

static int find_no_dynamic_code(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space, (void)context;
    *list = 0;
    return -UNW_ENOINFO;
}

static void load(void)
{
    /* In the global scope it would take over the host's C++ exceptions. */
    void *library = dlopen(LIBUNWIND_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        dlerror();
        jitagent_warn("the stacks of events will lack native frames; install libunwind8");
        return;
    }
    unwinder.start = FIND(library, unw_init_remote);
    unwinder.step = FIND(library, unw_step);
    unwinder.get_register = FIND(library, unw_get_reg);
    unwinder.local = *FIND(library, unw_get_accessors)(*FIND(library, unw_local_addr_space));
    unw_accessors_t accessors = {
        .find_proc_info = find_rule,
        .put_unwind_info = unwinder.local.put_unwind_info,
        .get_dyn_info_list_addr = find_no_dynamic_code,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    unw_addr_space_t space = FIND(library, unw_create_addr_space)(&accessors, 0);
    if (space)
        FIND(library, unw_set_caching_policy)(space, UNW_CACHE_GLOBAL);
    unwinder.space = space;
}

void native_frames_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

/* Without a rule libunwind guesses, and a wrong caller is worse than none. */
static bool step(unw_cursor_t *cursor, const struct walk *walk, struct frame_registers *frame)
{
    return unwinder.step(cursor) > 0 && !walk->lacks_rule &&
           unwinder.get_register(cursor, UNW_REG_IP, &frame->ip) == 0 &&
           unwinder.get_register(cursor, UNW_REG_SP, &frame->sp) == 0;
}

__attribute__((noinline)) static struct frame_registers registers_of_caller(void)
{
    const uint64_t *link = __builtin_frame_address(0);
    return (struct frame_registers){(uintptr_t)__builtin_return_address(0),
                                    (uintptr_t)__builtin_dwarf_cfa(), *link};
}

bool native_frames_find_caller(struct frame_registers *frame)
{
    struct walk walk = {.first = *frame = registers_of_caller()};
    struct segment code = {0};
    unw_cursor_t cursor;
    if (!unwinder.space || unwinder.start(&cursor, unwinder.space, &walk) < 0)
        return false;
    for (int count = 0; count < LONGEST_RUN && step(&cursor, &walk, frame); count++) {
        if (!is_in_library(&code, frame->ip, PF_X))
            return unwinder.get_register(&cursor, LIBUNWIND_FRAME_POINTER, &frame->bp) == 0;
    }
    return false;
}

static bool add_remembered_root(struct event_stack *stack, struct frame_registers frame)
{
    bool is_same = root.count && root.sp == frame.sp;
    for (uint32_t i = 0; is_same && i < root.count; i++)
        is_same = thread_stack_word((uintptr_t)root.frames[i].slot) == root.frames[i].ip;
    for (uint32_t i = 0; is_same && i < root.count; i++)
        event_stack_add(stack, root.frames[i].ip);
    return is_same;
}

void native_frames_add(struct event_stack *stack, struct frame_registers frame, uint64_t limit)
{
    bool is_root = limit == UP_TO_THE_ROOT;
    if (!unwinder.space || frame.sp >= limit || (is_root && add_remembered_root(stack, frame)))
        return;
    struct walk walk = {.first = frame};
    struct segment code = {0};
    unw_cursor_t cursor;
    if (!is_in_library(&code, frame.ip - LONGEST_CALL, PF_X) || frame.ip > code.end ||
        !follows_call(frame.ip) || unwinder.start(&cursor, unwinder.space, &walk) < 0)
        return;
    uint32_t count = 0;
    while (count < LONGEST_RUN && frame.sp < limit && is_in_library(&code, frame.ip, PF_X)) {
        event_stack_add(stack, frame.ip);
        if (is_root && count < LONGEST_REMEMBERED_RUN) {
            root.frames[count].ip = frame.ip;
            root.frames[count].slot = thread_stack_return_slot(frame);
        }
        count++;
        if (!step(&cursor, &walk, &frame))
            break;
    }
    if (is_root) {
        root.count = count <= LONGEST_REMEMBERED_RUN ? count : 0;
        root.sp = walk.first.sp;
    }
}

#else /* built without libunwind's headers */

void native_frames_prepare(void)
{
}

void native_frames_add(struct event_stack *stack, struct frame_registers frame, uint64_t limit)
{
    (void)stack, (void)frame, (void)limit;
}

bool native_frames_find_caller(struct frame_registers *frame)
{
    (void)frame;
    return false;
}

#endif
