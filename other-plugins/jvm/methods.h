/* The name, file and lines of a Java method, asked of the JVM once. The caller holds the lock. */
#ifndef OTHER_PLUGINS_JVM_METHODS_H
#define OTHER_PLUGINS_JVM_METHODS_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

struct java_method {
    jmethodID id;
    struct java_method *next;
    const char *name; /* java.util.HashMap.put(Object, Object) */
    const char *file; /* java/util/HashMap.java, or empty */
    /* For the caller: the compiled method that last had it as a function, and its index there. */
    uint64_t last_user;
    uint32_t index;
    uint32_t line_count;
    struct java_line {
        uint32_t bytecode_offset;
        uint32_t line;
    } lines[];
};

/* False if it cannot be had in time. */
bool methods_lock(void);
void methods_unlock(void);

/* NULL if its class is gone or memory has run out. Valid for as long as the lock is held. */
struct java_method *methods_find(jvmtiEnv *jvmti, jmethodID id);

/* 0 if it is not known. */
uint32_t java_method_line(const struct java_method *method, jint bytecode_offset);

void methods_forget(void);

#endif
