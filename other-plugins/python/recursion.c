#include "other-plugins/python/recursion.h"

#include "common/basics.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* The native stack that named calls may take. It holds about 800, or 130, which is a third of
     * what a limit of 10,000, or of 1,500, allows. */
    MOST_STACK = 384 << 10,
    MOST_STACK_AT_LOW_LIMIT = 64 << 10,
    STACK_SHARE = 4,
    TAKES_A_TUPLE = 1, /* METH_VARARGS */
};

typedef void *evaluator(void *thread, void *frame, int is_thrown);

/* PyMethodDef, of the stable ABI. */
struct method {
    const char *name;
    void *(*function)(void *self, void *arguments);
    int flags;
    const char *help;
};

static struct {
    void *(*main_interpreter)(void);
    evaluator *(*get_evaluator)(void *interpreter);
    void (*set_evaluator)(void *interpreter, evaluator *function);
    evaluator *evaluate;
    void *(*get_of_sys)(const char *name);
    int (*set_of_sys)(const char *name, void *value);
    void *(*new_function)(struct method *method, void *self, void *module);
    void *(*call)(void *function, void *arguments);
    int (*parse)(void *arguments, const char *format, ...);
    void *(*build)(const char *format, ...);
    void (*release)(void *object);
} python;

static size_t most_stack;
static void *interpreter;
static evaluator *enter_trampoline;
static evaluator **evaluator_field;
static atomic_bool is_to_be_installed = true;
static atomic_uint deep_calls;

static _Thread_local struct {
    uintptr_t top;
    size_t allowance;
    unsigned deep_calls;
} own_stack;

static evaluator evaluate_python_call;

static void replace_evaluator(evaluator *old, evaluator *new)
{
    if (python.get_evaluator(interpreter) == old)
        python.set_evaluator(interpreter, new);
}

/* It is a frame in the profile, and stands for the calls below it. */
__attribute__((noinline)) static void *unnamed_python_calls(void *thread, void *frame,
                                                            int is_thrown)
{
    deep_calls++;
    own_stack.deep_calls++;
    replace_evaluator(evaluate_python_call, python.evaluate);
    void *result = python.evaluate(thread, frame, is_thrown);
    own_stack.deep_calls--;
    if (--deep_calls == 0)
        replace_evaluator(python.evaluate, evaluate_python_call);
    return result;
}

/* musl tells only how far the main thread's stack has grown so far. */
__attribute__((noinline)) static void measure_stack(void)
{
    size_t size = 0;
    pthread_attr_t attributes;
    struct rlimit limit;
    if (syscall(SYS_gettid) == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
        size = limit.rlim_cur;
    } else if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &size);
        pthread_attr_destroy(&attributes);
    }
    own_stack.allowance = SMALLER(size / STACK_SHARE, most_stack);
}

/* It ends in a tail call, so that it is in no stack. */
static void *evaluate_python_call(void *thread, void *frame, int is_thrown)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!own_stack.top)
        measure_stack();
    own_stack.top = LARGER(own_stack.top, here);
    if (own_stack.top - here > own_stack.allowance)
        return unnamed_python_calls(thread, frame, is_thrown);
    return enter_trampoline(thread, frame, is_thrown);
}

/* The interpreter takes perf support for off unless it finds its own function in place. */
static void *call_without_guard(void *function, void *arguments)
{
    replace_evaluator(deep_calls ? python.evaluate : evaluate_python_call, enter_trampoline);
    void *result = python.call(function, arguments);
    replace_evaluator(enter_trampoline, evaluate_python_call);
    return result;
}

/* If 3.15 is told to turn on what is on, a later fork child crashes. */
static void *activate_once(void *function, void *arguments)
{
    const char *backend;
    if (!python.parse(arguments, "s:activate_stack_trampoline", &backend))
        return NULL;
    bool is_on = deep_calls || python.get_evaluator(interpreter) == evaluate_python_call;
    return is_on && strcmp(backend, "perf") == 0 ? python.build("")
                                                 : call_without_guard(function, arguments);
}

static void wrap_switches(void)
{
    static struct method switches[] = {
        {"activate_stack_trampoline", activate_once, TAKES_A_TUPLE, NULL},
        {"deactivate_stack_trampoline", call_without_guard, TAKES_A_TUPLE, NULL},
        {"is_stack_trampoline_active", call_without_guard, TAKES_A_TUPLE, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        void *original = python.get_of_sys(switches[i].name);
        void *wrapper = original ? python.new_function(&switches[i], original, NULL) : NULL;
        if (wrapper)
            python.set_of_sys(switches[i].name, wrapper);
        python.release(wrapper);
    }
}

/* The same goes for a child, which starts perf support anew. The field is written here because the
 * function for that may wait for threads that the child no longer has. */
static void on_fork_child(void)
{
    if (*evaluator_field == evaluate_python_call || (deep_calls && !*evaluator_field))
        *evaluator_field = enter_trampoline;
    deep_calls = own_stack.deep_calls;
    is_to_be_installed = true;
}

/* The first trampoline is made while the interpreter starts, before any code of the program's. */
static bool find_evaluator(void)
{
    interpreter = python.main_interpreter();
    evaluator *current = python.get_evaluator(interpreter);
    if (current == python.evaluate)
        return false;
    enter_trampoline = current;
    for (evaluator_field = interpreter; *evaluator_field != current;)
        evaluator_field++;
    pthread_atfork(NULL, NULL, on_fork_child);
    wrap_switches();
    return true;
}

void recursion_guard_install(void)
{
    if (atomic_exchange(&is_to_be_installed, false) && (enter_trampoline || find_evaluator()))
        replace_evaluator(enter_trampoline, evaluate_python_call);
}

#define FIND(member, name) (python.member = (__typeof__(python.member))dlsym(RTLD_DEFAULT, name))

bool recursion_guard_prepare(bool has_low_limit)
{
    most_stack = has_low_limit ? MOST_STACK_AT_LOW_LIMIT : MOST_STACK;
    return FIND(main_interpreter, "PyInterpreterState_Main") &&
           FIND(get_evaluator, "_PyInterpreterState_GetEvalFrameFunc") &&
           FIND(set_evaluator, "_PyInterpreterState_SetEvalFrameFunc") &&
           FIND(evaluate, "_PyEval_EvalFrameDefault") && FIND(get_of_sys, "PySys_GetObject") &&
           FIND(set_of_sys, "PySys_SetObject") && FIND(new_function, "PyCFunction_NewEx") &&
           FIND(call, "PyObject_CallObject") && FIND(parse, "PyArg_ParseTuple") &&
           FIND(build, "Py_BuildValue") && FIND(release, "Py_DecRef");
}
