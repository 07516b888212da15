#include "common/runtimes.h"

#include "agent/include/jitagent_events.h"
#include "common/basics.h"
#include "common/text.h"

/* .NET 10 ignores an entry without the final semicolon. */
#define CORECLR_ENTRY "={6A17A6E7-52C4-4B0D-9E3B-7F1D0C5A8E21};"

const struct runtime runtimes[] = {
    {
        .title = "Mono",
        .launcher = {.program = "mono*", .suffixes = {".exe", ".dll"}},
        .library = "libmono-profiler-jitagent.so",
        .probe_symbol = "mono_profiler_create",
        .event_groups = ~0u,
        .is_followed_into_dlopen = true,
        .runtime_files = {"mono", "mono-sgen*", "mono-boehm*", "libmono*-2.0.so*"},
        .runtime_symbol = "mono_jit_init_version", /* a host that links it statically */
        .collector_threads = {"SGen worker"},
        .collector_text = "Minor overflow",
        .interpreter_symbols = {"interp_exec_method*"},
        .precompiled_symbol = "mono_aot_file_info",
        .work_names = {[WORK_THROWING] = {"mono_handle_exception",
                                          "[trampoline: exception handling]"},
                       [WORK_CONTENDING] = {"(wrapper managed-to-native) "
                                            "object.__icall_wrapper_mono_monitor_enter_v4_internal",
                                            "(wrapper managed-to-native) "
                                            "object.__icall_wrapper_mono_monitor_enter_internal"}},
        .code_places = {{.patterns = "*/lib/mono/*.exe*", .is_library = true},
                        {.patterns = "*/lib/mono/*|mscorlib*|libmono-*"}},
        .version_command = "mono --version | sed -n 's/^Mono.* version \\([0-9.]*\\).*/\\1/p'",
        .oldest_version = "6",
        .build_package = "libmono-2.0-dev",
        .lines_hint = "Mono AOT code has to be compiled with 'mono --debug --aot'",
        .hint = "a program that embeds Mono has to export its functions; link it with -rdynamic",
    },
    {
        .title = ".NET",
        .launcher = {.program = "dotnet", .suffixes = {".dll", ".exe"}},
        .library = "libjitagent-coreclr.so",
        /* The notification slot leaves the main one to a profiler of the user's. */
        .settings =
            {
                {.variable = "CORECLR_ENABLE_NOTIFICATION_PROFILERS", .value = "1"},
                {.variable = "CORECLR_NOTIFICATION_PROFILERS",
                 .list_suffix = CORECLR_ENTRY,
                 .list_separator = ';'},
                {.variable = "CORECLR_NOTIFICATION_PROFILERS_64",
                 .list_suffix = CORECLR_ENTRY,
                 .list_separator = ';',
                 .only_if_set = 1},
                /* The JIT keeps the offsets of what it inlines, and makes the same code. */
                {.variable = "DOTNET_RichDebugInfo", .value = "1", .unless_set = 1},
            },
        .attach_way = ATTACH_BY_DIAGNOSTICS_SOCKET,
        .event_groups = ~0u,
        .attaches_timer = true,
        .native_files = {"libcoreclr*", "libclr*", "libhost[fp]*", "libSystem.*"},
        .lttng_name = "coreclr",
        .precompiled_suffix = ".dll",
        .runtime_files = {"libcoreclr.so"},
        .symbol_server = "https://msdl.microsoft.com/download/symbols",
        .runtime_symbol = "DotNetRuntimeInfo", /* a single-file app */
        .support_files = {"libclrgc*.so", "libhostfxr.so", "libhostpolicy.so"},
        .compiler_files = {"libclrjit.so"},
        .collector_threads = {".NET Server GC", ".NET BGC"},
        .collector_text = "condemned generation num: ",
        .stub_memory = "/memfd:doublemapper*", /* anonymous when W^X is off */
        .helper_table = "g_dacTable",
        .work_names = {[WORK_THROWING] = {"System.Runtime.EH.", "IL_Throw", "CORINFO_HELP_THROW",
                                          "CORINFO_HELP_RETHROW"},
                       [WORK_CONTENDING] = {"System.Threading.Monitor.Enter_Slowpath",
                                            "System.Threading.Monitor.ReliableEnter_Slowpath",
                                            "System.Threading.Lock.TryEnterSlow",
                                            "AwareLock::Enter", "JIT_MonEnter_Helper",
                                            "System.Threading.SpinLock.ContinueTryEnter"}},
        /* The names are for apps without a list of their packages. */
        .code_places =
            {{.patterns = "*/.nuget/packages/*", .is_library = true},
             {.patterns = "*/shared/Microsoft.*|*/dotnet|System|System.*|libSystem.*|netstandard*|"
                          "Microsoft.AspNetCore*|Microsoft.Extensions.*|Microsoft.Net.Http.*|"
                          "Microsoft.Win32.*|Microsoft.CSharp*|Microsoft.VisualBasic*|"
                          "Anonymously Hosted *|* [[]System.*|* [[]Microsoft.AspNetCore*"},
             {.patterns =
                  "Microsoft.*|FSharp.*|Newtonsoft.*|Google.*|Grpc.*|Npgsql*|Serilog*|NLog*|"
                  "log4net*|Dapper*|StackExchange.*|Azure.*|AWSSDK.*|nunit.*|xunit.*",
              .is_library = true}},
        .blockers = {"DOTNET_EnableDiagnostics=0", "DOTNET_EnableDiagnostics_Profiler=0",
                     "COMPlus_EnableDiagnostics=0", "COMPlus_EnableDiagnostics_Profiler=0"},
        .version_command =
            "PATH=\"$PATH:${DOTNET_ROOT:-/usr/lib/dotnet}\" dotnet --list-runtimes | "
            "sed -n 's/^Microsoft.NETCore.App \\([^ ]*\\).*/\\1/p'",
        .oldest_version = "8",
        .hint = "DOTNET_EnableDiagnostics=0 and DOTNET_EnableDiagnostics_Profiler=0, in the "
                "environment or in runtimeconfig.json, keep profilers out",
        .lines_hint = ".NET 8 needs JITAGENT_LINES=1 while it runs",
    },
    {
        .title = "Java",
        .launcher = {.program = "java", .suffixes = {".jar"}, .flag = "-jar"},
        .library = "libjitagent-jvm.so",
        .probe_symbol = "JLI_Launch",
        .is_followed_into_dlopen = true,
        .attach_way = ATTACH_BY_HOTSPOT_SOCKET,
        .event_groups = 1u << JITAGENT_GROUP_ALLOC | 1u << JITAGENT_GROUP_HEAP,
        .runtime_files = {"libjvm.so"},
        .support_files = {"libjli.so", "libjimage.so"},
        .work_names = {[WORK_THROWING] = {"java.lang.Throwable.fillInStackTrace",
                                          "OptoRuntime::handle_exception_C"},
                       [WORK_CONTENDING] = {"ObjectMonitor::enter",
                                            "java.util.concurrent.locks.ReentrantLock$Sync.lock("}},
        /* The packages are for libraries that are packed into the program's own jar. */
        .code_places =
            {{.patterns = "com.sun.tools.*|com.sun.source.*|org.apache.*|org.springframework.*|"
                          "org.hibernate.*|org.eclipse.*|org.jboss.*|org.glassfish.*|org.slf4j.*|"
                          "org.postgresql.*|org.h2.*|org.junit.*|org.gradle.*|org.openjdk.*|"
                          "org.jetbrains.*|org.codehaus.*|com.google.*|com.fasterxml.*|com.mysql.*|"
                          "com.zaxxer.*|io.netty.*|io.grpc.*|io.vertx.*|io.quarkus.*|io.micro*|"
                          "io.undertow.*|io.opentelemetry.*|ch.qos.*|reactor.*|okhttp3.*|okio.*|"
                          "jakarta.*|kotlin.*|kotlinx.*|scala.*|akka.*|clojure.*|groovy.*",
              .is_library = true},
             {.patterns = "java.*|javax.*|jdk.*|sun.*|com.sun.*|*/jvm/*|*/bin/java*|"
                          "libjava.so|libnio.so|libnet.so|libzip.so|libverify.so|libjsvml.so"}},
        .compiler_threads = {"C[12] CompilerThre*"},
        .collector_threads = {"GC Thread#*", "G1 Conc#*", "G1 Refine#*", "G1 Main Marker",
                              "[XZ]Worker*#*", "[XZ]Driver*", "Shenandoah *"},
        .collector_symbols = {"_ZN*VM_*Collect*4doitEv", "_ZN*VM_ParallelGC*4doitEv",
                              "_ZN*VM_G1Pause*4doitEv", "_ZN12GCTaskThread3runEv",
                              "_ZN18ConcurrentGCThread3runEv"},
        .version_command = "java --version | sed -n '1s/^[^ ]* \\([^ ]*\\).*/\\1/p'",
        .build_package = "default-jdk-headless",
        .hint = "a program that starts the JVM without the JDK's launcher must give it "
                "-agentpath: with the path of that library",
    },
    {
        .title = "Node",
        .launcher = {.program = "node*", .suffixes = {".js", ".mjs", ".cjs"}},
        .library = "libjitagent-node.so",
        .probe_symbol = "node_module_register",
        .runtime_files = {"node", "nodejs", "libnode.so*"},
        .runtime_symbol = "node_module_register", /* a single executable application */
        .compiler_symbols = {"_ZN*2v88internal8compiler*", "_ZN*2v88internal6maglev*"},
        .collector_symbols = {"_ZN2v88internal4Heap14CollectGarbage*",
                              "_ZN2v88internal18IncrementalMarking4Step*",
                              "_ZN2v88internal17ConcurrentMarking*Run*",
                              "_ZN2v88internal*Scavenger*3RunE*", "_ZN2v88internal7Sweeper*",
                              "_ZN2v88internal17PageEvacuationJob3RunE*",
                              "_ZN2v88internal19PointersUpdatingJob3RunE*"},
        .linked_symbols = "Builtins_",
        .has_source_maps = true,
        .work_names = {[WORK_THROWING] = {"v8::internal::Isolate::Throw",
                                          "v8::internal::ErrorUtils::Construct",
                                          "v8::internal::Isolate::UnwindAndFindHandler"}},
        .code_places = {{.patterns = "*/node_modules/*|*/share/nodejs/*|*/.yarn/*",
                         .is_library = true},
                        {.patterns = "node:*|RegExp*|Builtin*|BytecodeHandler:*"}},
        .package_directories = {"/node_modules/"},
        .code_flags = JITAGENT_CODE_FRAME_POINTER,
        .version_command = "node --version | sed 's/^v//'",
        .hint = "the program has to export V8's API, as the usual builds of Node do",
    },
    {
        .title = "CPython",
        .launcher = {.program = "python*", .suffixes = {".py"}},
        .library = "libjitagent-python.so",
        .probe_symbol = "Py_GetVersion",
        .is_followed_into_dlopen = true,
        .opt_in = {"python", "JITAGENT_PYTHON",
                   "name Python functions in CPython 3.12 and later, which slows their calls"},
        /* Only the versions that have perf support. */
        .runtime_files = {"libpython3.1[2-9]*.so*", "libpython3.[2-9][0-9]*.so*"},
        .runtime_symbol = "PyUnstable_WritePerfMapEntry",
        .collector_symbols = {"gc_collect_main*", "_PyGC_Collect*"},
        .interpreter_symbols = {"_PyEval_EvalFrameDefault*", "_TAIL_CALL_*"},
        .code_places = {{.patterns = "*/site-packages/*|*/dist-packages/*", .is_library = true},
                        {.patterns = "*/lib/python3*|*/lib64/python3*|<frozen *|*/bin/python*"}},
        .package_directories = {"/site-packages/", "/dist-packages/"},
        .version_command = "python3 --version | sed 's/^Python //'",
        .oldest_version = "3.12",
        .hint = "a program that loads libpython with dlopen under musl needs PYTHONPERFSUPPORT=1",
    },
    {
        /* No file tells of it: most programs that map LLVM never run a JIT. */
        .title = "GDB JIT interface",
        .library = "libjitagent-gdb.so",
        .probe_symbol = "__jit_debug_descriptor",
    },
};

_Static_assert(COUNT_OF(runtimes) <= MOST_RUNTIMES, "raise MOST_RUNTIMES");
const size_t runtime_count = COUNT_OF(runtimes);

bool runtime_has_lttng_events(const char *name)
{
    for (size_t i = 0; i < runtime_count; i++) {
        if (runtimes[i].lttng_name && strcmp(name, runtimes[i].lttng_name) == 0)
            return true;
    }
    return false;
}

bool runtime_precompiles_into(const char *file_name)
{
    for (size_t i = 0; i < runtime_count; i++) {
        if (runtimes[i].precompiled_suffix && ends_with(file_name, runtimes[i].precompiled_suffix))
            return true;
    }
    return false;
}

size_t runtime_package_directory(const char *path)
{
    for (size_t i = 0; i < runtime_count; i++) {
        const char *const *directories = runtimes[i].package_directories;
        for (size_t j = 0; j < COUNT_OF(runtimes[i].package_directories) && directories[j]; j++) {
            if (starts_with(path, directories[j]))
                return strlen(directories[j]);
        }
    }
    return 0;
}

bool runtime_does_work(const char *frame_name, enum runtime_work work)
{
    for (size_t i = 0; i < runtime_count; i++) {
        const char *const *names = runtimes[i].work_names[work];
        for (size_t j = 0; j < COUNT_OF(runtimes[i].work_names[work]) && names[j]; j++) {
            if (*names[j] == *frame_name && starts_with(frame_name, names[j]))
                return true;
        }
    }
    return false;
}
