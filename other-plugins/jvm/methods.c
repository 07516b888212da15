#include "other-plugins/jvm/methods.h"

#include "common/basics.h"
#include "other-plugins/jvm/spelling.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BUCKET_BITS = 14,
    MOST_KEPT_METHODS = 1 << 16, /* classes are unloaded without notice */
    LONGEST_NAME = 4096,
    LONGEST_FILE = 1024,
};

/* The JVM's service thread, the thread of an attach and those that allocate may all be here. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct java_method *buckets[1 << BUCKET_BITS];
static size_t count;

/* What JVMTI has allocated for a method; NULL where it has no answer. */
struct answers {
    char *holder;
    char *name;
    char *descriptor;
    char *file;
    jvmtiLineNumberEntry *lines;
    jint line_count;
};

static struct answers ask(jvmtiEnv *jvmti, jmethodID id)
{
    struct answers answers = {0};
    jclass holder; /* a local reference, which ends with the event */
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, id, &holder) != JVMTI_ERROR_NONE)
        return answers;
    (*jvmti)->GetClassSignature(jvmti, holder, &answers.holder, NULL);
    (*jvmti)->GetMethodName(jvmti, id, &answers.name, &answers.descriptor, NULL);
    (*jvmti)->GetSourceFileName(jvmti, holder, &answers.file);
    if ((*jvmti)->GetLineNumberTable(jvmti, id, &answers.line_count, &answers.lines) != 0)
        answers.line_count = 0;
    return answers;
}

static struct java_method *describe(const struct answers *answers)
{
    char name_buffer[LONGEST_NAME];
    char file_buffer[LONGEST_FILE];
    struct text name = text_over(name_buffer, sizeof name_buffer);
    struct text file = text_over(file_buffer, sizeof file_buffer);
    spell_java_method(&name, answers->holder, answers->name, answers->descriptor);
    if (answers->file)
        spell_java_file(&file, answers->holder, answers->file);
    size_t line_count = (size_t)answers->line_count;
    struct java_method *method =
        malloc(sizeof *method + line_count * sizeof *method->lines + name.length + file.length + 2);
    if (!method)
        return NULL;
    char *strings = (char *)(method->lines + line_count);
    *method = (struct java_method){
        .name = memcpy(strings, name.data, name.length + 1),
        .file = memcpy(strings + name.length + 1, file.data, file.length + 1),
        .line_count = (uint32_t)line_count,
    };
    /* They come in any order, but nearly always sorted. */
    for (size_t i = 0; i < line_count; i++) {
        struct java_line line = {(uint32_t)answers->lines[i].start_location,
                                 (uint32_t)answers->lines[i].line_number};
        size_t at = i;
        for (; at > 0 && method->lines[at - 1].bytecode_offset > line.bytecode_offset; at--)
            method->lines[at] = method->lines[at - 1];
        method->lines[at] = line;
    }
    return method;
}

struct java_method *methods_find(jvmtiEnv *jvmti, jmethodID id)
{
    struct java_method **bucket =
        &buckets[(uintptr_t)id * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
    struct java_method *method = *bucket;
    while (method && method->id != id)
        method = method->next;
    if (method)
        return method;
    struct answers answers = ask(jvmti, id);
    if (answers.holder && answers.name && answers.descriptor && (method = describe(&answers))) {
        method->id = id;
        method->next = *bucket;
        *bucket = method;
        count++;
    }
    void *const allocated[] = {answers.holder, answers.name, answers.descriptor, answers.file,
                               answers.lines};
    for (size_t i = 0; i < COUNT_OF(allocated); i++) {
        if (allocated[i])
            (*jvmti)->Deallocate(jvmti, allocated[i]);
    }
    return method;
}

uint32_t java_method_line(const struct java_method *method, jint bytecode_offset)
{
    uint32_t offset = (uint32_t)LARGER(bytecode_offset, 0); /* a method's entry is at -1 */
    uint32_t low = 0;
    for (uint32_t high = method->line_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (method->lines[middle].bytecode_offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? method->lines[low - 1].line : 0;
}

bool methods_lock(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 2;
    if (pthread_mutex_timedlock(&lock, &deadline) != 0)
        return false;
    if (count > MOST_KEPT_METHODS)
        methods_forget();
    return true;
}

void methods_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void methods_forget(void)
{
    for (size_t i = 0; count && i < COUNT_OF(buckets); i++) {
        for (struct java_method *method; (method = buckets[i]); count--) {
            buckets[i] = method->next;
            free(method);
        }
    }
}
