#include "other-plugins/jvm/packages.h"

#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "common/runtimes.h"
#include "common/text.h"
#include "other-plugins/jvm/spelling.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>

enum {
    SLOTS = 8192,
    MOST_PROBES = 32, /* a package that finds no slot goes by its name */
    LONGEST_PACKAGE = 512,
    LOCAL_REFERENCES = 16,
    MAIN_ID = 2, /* the others are odd */
};

static _Atomic uint64_t logged[SLOTS];
/* Up to JDK 23 a class's domain is no field of Java's, and the JVM exports this. */
static jobject (*get_domain)(JNIEnv *, jclass);

static uint64_t id_of(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) | 1;
}

/* NULL if it has been logged, or there is no room. */
static _Atomic uint64_t *free_slot(uint64_t id)
{
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        _Atomic uint64_t *slot = &logged[(id / 2 + probe) % SLOTS];
        uint64_t held = *slot;
        if (!held || held == id)
            return held ? NULL : slot;
    }
    return NULL;
}

static jobject field_of(JNIEnv *jni, jobject object, const char *name, const char *type)
{
    if (!object)
        return NULL;
    jfieldID field = (*jni)->GetFieldID(jni, (*jni)->GetObjectClass(jni, object), name, type);
    if (!field)
        (*jni)->ExceptionClear(jni);
    return field ? (*jni)->GetObjectField(jni, object, field) : NULL;
}

static void add_field(struct text *text, JNIEnv *jni, jobject object, const char *name)
{
    jstring string = field_of(jni, object, name, "Ljava/lang/String;");
    const char *letters = string ? (*jni)->GetStringUTFChars(jni, string, NULL) : NULL;
    if (!letters) {
        (*jni)->ExceptionClear(jni);
        return;
    }
    text_add(text, letters);
    (*jni)->ReleaseStringUTFChars(jni, string, letters);
}

/* The URL of its code source, or NULL. */
static jobject location_of(JNIEnv *jni, jclass holder)
{
    jobject domain =
        get_domain ? get_domain(jni, holder)
                   : field_of(jni, holder, "protectionDomain", "Ljava/security/ProtectionDomain;");
    jobject source = field_of(jni, domain, "codesource", "Ljava/security/CodeSource;");
    return field_of(jni, source, "location", "Ljava/net/URL;");
}

/* The command begins with the main class, or with the jar that has it. */
static bool is_main(jvmtiEnv *jvmti, const char *package, const char *path)
{
    char *command = NULL;
    if ((*jvmti)->GetSystemProperty(jvmti, "sun.java.command", &command) != 0)
        return false;
    command[strcspn(command, " ")] = '\0';
    const char *start = base_name(command); /* without a directory or a module */
    size_t length = strlen(package) - strlen("*");
    bool is_it = ends_with(start, ".jar")
                     ? strcmp(start, base_name(path)) == 0
                     : strncmp(start, package, length) == 0 && !strchr(start + length, '.');
    (*jvmti)->Deallocate(jvmti, (unsigned char *)command);
    return is_it;
}

static void log_place(jvmtiEnv *jvmti, JNIEnv *jni, jobject location, const char *package)
{
    char buffer[PATH_MAX];
    struct text url = text_over(buffer, sizeof buffer);
    add_field(&url, jni, location, "protocol");
    if (strcmp(url.data, "jrt") == 0) /* a module of the JDK */
        return;
    add_field(&url, jni, location, "file");
    if (ends_with(url.data, "!/")) /* the root of a jar */
        url.data[url.length - 2] = '\0';
    struct jitagent_module module = {.struct_size = sizeof module,
                                     .id = id_of(package),
                                     .name = package,
                                     .path = strchr(url.data, '/')};
    if (!module.path)
        return;
    jitagent_module_load(&module);
    if (is_main(jvmti, package, module.path)) {
        module.id = MAIN_ID;
        module.name = MAIN_PACKAGE;
        jitagent_module_load(&module);
    }
}

static void log_if_new(jvmtiEnv *jvmti, JNIEnv *jni, jclass holder, const char *signature)
{
    char buffer[LONGEST_PACKAGE];
    struct text package = text_over(buffer, sizeof buffer);
    spell_java_package(&package, signature);
    text_add_char(&package, '*');
    uint64_t id = id_of(package.data);
    _Atomic uint64_t *slot = free_slot(id);
    /* A class that was made at run time has no location, but the next of its package may. */
    jobject location = slot ? location_of(jni, holder) : NULL;
    if (!location)
        return;
    *slot = id; /* in a race a package is logged twice, which does no harm */
    log_place(jvmti, jni, location, package.data);
}

void packages_log(jvmtiEnv *jvmti, JNIEnv *jni, jclass holder)
{
    if ((*jni)->ExceptionCheck(jni))
        return;
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        (*jni)->ExceptionClear(jni);
        return;
    }
    jobject loader = NULL;
    char *signature = NULL;
    if ((*jvmti)->GetClassLoader(jvmti, holder, &loader) == 0 && loader &&
        (*jvmti)->GetClassSignature(jvmti, holder, &signature, NULL) == 0) {
        if (*signature == 'L')
            log_if_new(jvmti, jni, holder, signature);
        (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}

void packages_start(jvmtiEnv *jvmti)
{
    Dl_info found;
    void *jvm = dladdr((void *)(*jvmti)->GetClassLoader, &found)
                    ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                    : NULL;
    if (jvm) {
        get_domain = dlsym(jvm, "JVM_GetProtectionDomain");
        dlclose(jvm);
    }
    for (size_t i = 0; i < SLOTS; i++)
        logged[i] = 0;
}
