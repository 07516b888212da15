#include "other-plugins/jvm/interpreted_methods.h"

#include "agent/host/safe_copy.h"
#include "agent/include/jitagent.h"
#include "other-plugins/jvm/layout.h"
#include "other-plugins/jvm/packages.h"
#include "other-plugins/jvm/spelling.h"

enum {
    LONGEST_NAME = 4096
};

static struct jvmtiInterface_1_ originals;
static void (*tell_of_redefinition)(jclass holder);

static void log_method(jvmtiEnv *jvmti, const char *holder, jmethodID id, unsigned flags)
{
    struct jitagent_code code = {
        .struct_size = sizeof code,
        .tier = "Interpreter",
        .kind = JITAGENT_KIND_INTERPRETED,
        .flags = JITAGENT_CODE_BYTECODE | flags,
        .method = (uintptr_t)id,
    };
    char *name;
    char *descriptor;
    code.address = layout_method(jvmti, id, &code.size);
    if (!code.address || (*jvmti)->GetMethodName(jvmti, id, &name, &descriptor, NULL) != 0)
        return;
    char buffer[LONGEST_NAME];
    struct text spelled = text_over(buffer, sizeof buffer);
    spell_java_method(&spelled, holder, name, descriptor);
    code.name = spelled.data;
    jitagent_code_load(&code);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)descriptor);
}

void interpreted_methods_log(jvmtiEnv *jvmti, jclass holder, unsigned flags)
{
    jint count;
    jmethodID *ids;
    char *signature;
    if ((*jvmti)->GetClassMethods(jvmti, holder, &count, &ids) != 0)
        return;
    if ((*jvmti)->GetClassSignature(jvmti, holder, &signature, NULL) == 0) {
        for (jint i = 0; i < count; i++)
            log_method(jvmti, signature, ids[i], flags);
        (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)ids);
}

void interpreted_methods_log_all(jvmtiEnv *jvmti, JNIEnv *jni)
{
    jint count;
    jclass *classes;
    /* References that stayed would keep the classes from being unloaded. */
    if ((*jni)->PushLocalFrame(jni, 1) != JNI_OK) {
        (*jni)->ExceptionClear(jni);
        return;
    }
    if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes) == 0) {
        if ((*jni)->EnsureLocalCapacity(jni, count) != JNI_OK) /* or -Xcheck:jni warns */
            (*jni)->ExceptionClear(jni);
        for (jint i = 0; i < count; i++) {
            packages_log(jvmti, jni, classes[i]);
            interpreted_methods_log(jvmti, classes[i], JITAGENT_CODE_LATE);
        }
        (*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}

static jvmtiError JNICALL redefine(jvmtiEnv *jvmti, jint count, const jvmtiClassDefinition *classes)
{
    jvmtiError error = originals.RedefineClasses(jvmti, count, classes);
    for (jint i = 0; !error && i < count; i++)
        tell_of_redefinition(classes[i].klass);
    return error;
}

static jvmtiError JNICALL retransform(jvmtiEnv *jvmti, jint count, const jclass *classes)
{
    jvmtiError error = originals.RetransformClasses(jvmti, count, classes);
    for (jint i = 0; !error && i < count; i++)
        tell_of_redefinition(classes[i]);
    return error;
}

/* All environments share one table of functions. The kernel first tries whether it can be
 * written. */
void interpreted_methods_watch(jvmtiEnv *jvmti, void (*redefined)(jclass holder))
{
    struct jvmtiInterface_1_ *table = (struct jvmtiInterface_1_ *)*jvmti;
    if (tell_of_redefinition)
        return;
    tell_of_redefinition = redefined;
    originals.RedefineClasses = table->RedefineClasses;
    originals.RetransformClasses = table->RetransformClasses;
    if (!safe_copy(&table->RedefineClasses, &originals.RedefineClasses,
                   sizeof table->RedefineClasses))
        return;
    __atomic_store_n(&table->RedefineClasses, redefine, __ATOMIC_RELEASE);
    __atomic_store_n(&table->RetransformClasses, retransform, __ATOMIC_RELEASE);
}
