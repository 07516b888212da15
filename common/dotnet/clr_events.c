#include "common/dotnet/clr_events.h"

#include "common/basics.h"

#include <stdio.h>

/* Events that no runtime since .NET Core 3 raises are left out, and so are their first versions. */
static const struct clr_event public_events[] = {
    {"GCStart", 1, 1, 4, CLR_GC,
     "Count:u32 Depth:u32 Reason:u32 Type:u32 ClrInstanceID:u16 | ClientSequenceNumber:u64"},
    {"GCEnd", 2, 1, 4, CLR_GC, "Count:u32 Depth:u32 ClrInstanceID:u16"},
    {"GCRestartEEEnd", 3, 1, 4, CLR_GC, "ClrInstanceID:u16"},
    {"GCHeapStats", 4, 1, 4, CLR_GC,
     "GenerationSize0:u64 TotalPromotedSize0:u64 GenerationSize1:u64 TotalPromotedSize1:u64 "
     "GenerationSize2:u64 TotalPromotedSize2:u64 GenerationSize3:u64 TotalPromotedSize3:u64 "
     "FinalizationPromotedSize:u64 FinalizationPromotedCount:u64 PinnedObjectCount:u32 "
     "SinkBlockCount:u32 GCHandleCount:u32 ClrInstanceID:u16 | GenerationSize4:u64 "
     "TotalPromotedSize4:u64"},
    {"GCCreateSegment", 5, 1, 4, CLR_GC, "Address:u64 Size:u64 Type:u32 ClrInstanceID:u16"},
    {"GCFreeSegment", 6, 1, 4, CLR_GC, "Address:u64 ClrInstanceID:u16"},
    {"GCRestartEEBegin", 7, 1, 4, CLR_GC, "ClrInstanceID:u16"},
    {"GCSuspendEEEnd", 8, 1, 4, CLR_GC, "ClrInstanceID:u16"},
    {"GCSuspendEEBegin", 9, 1, 4, CLR_GC, "Reason:u32 Count:u32 ClrInstanceID:u16"},
    {"GCAllocationTick", 10, 1, 5, CLR_GC,
     "AllocationAmount:u32 AllocationKind:u32 ClrInstanceID:u16 | AllocationAmount64:u64 "
     "TypeID:u64 TypeName:text HeapIndex:u32 | Address:u64 | ObjectSize:u64"},
    {"GCCreateConcurrentThread", 11, 1, 4, CLR_GC, "ClrInstanceID:u16"},
    {"GCTerminateConcurrentThread", 12, 1, 4, CLR_GC, "ClrInstanceID:u16"},
    {"GCFinalizersEnd", 13, 1, 4, CLR_GC, "Count:u32 ClrInstanceID:u16"},
    {"GCFinalizersBegin", 14, 1, 4, CLR_GC, "ClrInstanceID:u16"},
    {"BulkType", 15, 0, 4, CLR_TYPE, "*"},
    {"GCBulkRootEdge", 16, 0, 4, CLR_HEAP_DUMP, "*"},
    {"GCBulkRootConditionalWeakTableElementEdge", 17, 0, 4, CLR_HEAP_DUMP, "*"},
    {"GCBulkNode", 18, 0, 4, CLR_HEAP_DUMP, "*"},
    {"GCBulkEdge", 19, 0, 4, CLR_HEAP_DUMP, "*"},
    {"GCSampledObjectAllocationHigh", 20, 0, 4, CLR_ALLOCATION_HIGH,
     "Address:u64 TypeID:u64 ObjectCountForTypeSample:u32 TotalSizeForTypeSample:u64 "
     "ClrInstanceID:u16"},
    {"GCBulkSurvivingObjectRanges", 21, 0, 4, CLR_HEAP_MOVEMENT, "*"},
    {"GCBulkMovedObjectRanges", 22, 0, 4, CLR_HEAP_MOVEMENT, "*"},
    {"GCGenerationRange", 23, 0, 4, CLR_HEAP_MOVEMENT,
     "Generation:u8 RangeStart:u64 RangeUsedLength:u64 RangeReservedLength:u64 ClrInstanceID:u16"},
    {"FinalizeObject", 29, 0, 5, CLR_GC, "TypeID:u64 ObjectID:u64 ClrInstanceID:u16"},
    {"SetGCHandle", 30, 0, 4, CLR_GC_HANDLE,
     "HandleID:u64 ObjectID:u64 Kind:u32 Generation:u32 AppDomainID:u64 ClrInstanceID:u16"},
    {"DestroyGCHandle", 31, 0, 4, CLR_GC_HANDLE, "HandleID:u64 ClrInstanceID:u16"},
    {"GCSampledObjectAllocationLow", 32, 0, 4, CLR_ALLOCATION_LOW,
     "Address:u64 TypeID:u64 ObjectCountForTypeSample:u32 TotalSizeForTypeSample:u64 "
     "ClrInstanceID:u16"},
    {"PinObjectAtGCTime", 33, 0, 5, CLR_GC,
     "HandleID:u64 ObjectID:u64 ObjectSize:u64 TypeName:text ClrInstanceID:u16"},
    {"GCTriggered", 35, 0, 4, CLR_GC, "Reason:u32 ClrInstanceID:u16"},
    {"GCBulkRootCCW", 36, 0, 4, CLR_HEAP_DUMP, "*"},
    {"GCBulkRCW", 37, 0, 4, CLR_HEAP_DUMP, "*"},
    {"GCBulkRootStaticVar", 38, 0, 4, CLR_HEAP_DUMP, "*"},
    {"GCDynamicEvent", 39, 0, 4, CLR_GC, "*"},
    {"IOThreadCreate", 44, 1, 4, CLR_THREADING,
     "IOThreadCount:u32 RetiredIOThreads:u32 ClrInstanceID:u16"},
    {"IOThreadTerminate", 45, 1, 4, CLR_THREADING,
     "IOThreadCount:u32 RetiredIOThreads:u32 ClrInstanceID:u16"},
    {"IOThreadRetire", 46, 1, 4, CLR_THREADING,
     "IOThreadCount:u32 RetiredIOThreads:u32 ClrInstanceID:u16"},
    {"IOThreadUnretire", 47, 1, 4, CLR_THREADING,
     "IOThreadCount:u32 RetiredIOThreads:u32 ClrInstanceID:u16"},
    {"ThreadPoolWorkerThreadStart", 50, 0, 4, CLR_THREADING,
     "ActiveWorkerThreadCount:u32 RetiredWorkerThreadCount:u32 ClrInstanceID:u16"},
    {"ThreadPoolWorkerThreadStop", 51, 0, 4, CLR_THREADING,
     "ActiveWorkerThreadCount:u32 RetiredWorkerThreadCount:u32 ClrInstanceID:u16"},
    {"ThreadPoolWorkerThreadRetirementStart", 52, 0, 4, CLR_THREADING,
     "ActiveWorkerThreadCount:u32 RetiredWorkerThreadCount:u32 ClrInstanceID:u16"},
    {"ThreadPoolWorkerThreadRetirementStop", 53, 0, 4, CLR_THREADING,
     "ActiveWorkerThreadCount:u32 RetiredWorkerThreadCount:u32 ClrInstanceID:u16"},
    {"ThreadPoolWorkerThreadAdjustmentSample", 54, 0, 4, CLR_THREADING,
     "Throughput:f64 ClrInstanceID:u16"},
    {"ThreadPoolWorkerThreadAdjustmentAdjustment", 55, 0, 4, CLR_THREADING,
     "AverageThroughput:f64 NewWorkerThreadCount:u32 Reason:u32 ClrInstanceID:u16"},
    {"ThreadPoolWorkerThreadAdjustmentStats", 56, 0, 5, CLR_THREADING,
     "Duration:f64 Throughput:f64 ThreadWave:f64 ThroughputWave:f64 ThroughputErrorEstimate:f64 "
     "AverageThroughputErrorEstimate:f64 ThroughputRatio:f64 Confidence:f64 NewControlSetting:f64 "
     "NewThreadWaveMagnitude:u16 ClrInstanceID:u16"},
    {"ThreadPoolWorkerThreadWait", 57, 0, 4, CLR_THREADING,
     "ActiveWorkerThreadCount:u32 RetiredWorkerThreadCount:u32 ClrInstanceID:u16"},
    {"YieldProcessorMeasurement", 58, 0, 4, CLR_THREADING,
     "ClrInstanceID:u16 NsPerYield:f64 EstablishedNsPerYield:f64"},
    {"ThreadPoolMinMaxThreads", 59, 0, 4, CLR_THREADING,
     "MinWorkerThreads:u16 MaxWorkerThreads:u16 MinIOCompletionThreads:u16 "
     "MaxIOCompletionThreads:u16 ClrInstanceID:u16"},
    {"ThreadPoolWorkingThreadCount", 60, 0, 5, CLR_THREADING, "Count:u32 ClrInstanceID:u16"},
    {"ThreadPoolEnqueue", 61, 0, 5, CLR_THREADING, "WorkID:u64 ClrInstanceID:u16"},
    {"ThreadPoolDequeue", 62, 0, 5, CLR_THREADING, "WorkID:u64 ClrInstanceID:u16"},
    {"ThreadPoolIOEnqueue", 63, 0, 5, CLR_THREADING,
     "NativeOverlapped:u64 Overlapped:u64 MultiDequeues:i32 ClrInstanceID:u16"},
    {"ThreadPoolIODequeue", 64, 0, 5, CLR_THREADING,
     "NativeOverlapped:u64 Overlapped:u64 ClrInstanceID:u16"},
    {"ThreadPoolIOPack", 65, 0, 5, CLR_THREADING,
     "NativeOverlapped:u64 Overlapped:u64 ClrInstanceID:u16"},
    {"ThreadCreating", 70, 0, 4, CLR_THREADING, "ID:u64 ClrInstanceID:u16"},
    {"ThreadRunning", 71, 0, 4, CLR_THREADING, "ID:u64 ClrInstanceID:u16"},
    {"MethodDetails", 72, 0, 4, CLR_METHOD_DETAILS, "*"},
    {"TypeLoadStart", 73, 0, 4, CLR_TYPE_LOAD, "TypeLoadStartID:u32 ClrInstanceID:u16"},
    {"TypeLoadStop", 74, 0, 4, CLR_TYPE_LOAD,
     "TypeLoadStartID:u32 ClrInstanceID:u16 LoadLevel:u16 TypeID:u64 TypeName:text"},
    {"ExceptionThrown", 80, 1, 4, CLR_EXCEPTION,
     "ExceptionType:text ExceptionMessage:text ExceptionEIP:u64 ExceptionHRESULT:u32 "
     "ExceptionFlags:u16 ClrInstanceID:u16"},
    {"ContentionStart", 81, 1, 4, CLR_CONTENTION,
     "ContentionFlags:u8 ClrInstanceID:u16 | LockID:u64 AssociatedObjectID:u64 "
     "LockOwnerThreadID:u64"},
    {"CLRStackWalk", 82, 0, 4, CLR_STACK, "*"},
    {"AppDomainMemAllocated", 83, 0, 4, CLR_RESOURCES,
     "AppDomainID:u64 Allocated:u64 ClrInstanceID:u16"},
    {"AppDomainMemSurvived", 84, 0, 4, CLR_RESOURCES,
     "AppDomainID:u64 Survived:u64 ProcessSurvived:u64 ClrInstanceID:u16"},
    {"ThreadCreated", 85, 0, 4, CLR_THREADING,
     "ManagedThreadID:u64 AppDomainID:u64 Flags:u32 ManagedThreadIndex:u32 OSThreadID:u32 "
     "ClrInstanceID:u16"},
    {"ThreadTerminated", 86, 0, 4, CLR_THREADING,
     "ManagedThreadID:u64 AppDomainID:u64 ClrInstanceID:u16"},
    {"ThreadDomainEnter", 87, 0, 4, CLR_THREADING,
     "ManagedThreadID:u64 AppDomainID:u64 ClrInstanceID:u16"},
    {"ILStubGenerated", 88, 0, 4, CLR_INTEROP, "*"},
    {"ILStubCacheHit", 89, 0, 4, CLR_INTEROP,
     "ClrInstanceID:u16 ModuleID:u64 StubMethodID:u64 ManagedInteropMethodToken:u32 "
     "ManagedInteropMethodNamespace:text ManagedInteropMethodName:text "
     "ManagedInteropMethodSignature:text"},
    {"ContentionLockCreated", 90, 0, 4, CLR_CONTENTION,
     "LockID:u64 AssociatedObjectID:u64 ClrInstanceID:u16"},
    {"ContentionStop", 91, 0, 4, CLR_CONTENTION,
     "ContentionFlags:u8 ClrInstanceID:u16 | DurationNs:f64"},
    {"MethodLoad", 141, 1, 4, CLR_JIT,
     "MethodID:u64 ModuleID:u64 MethodStartAddress:u64 MethodSize:u32 MethodToken:u32 "
     "MethodFlags:u32 ClrInstanceID:u16 | ReJITID:u64"},
    {"MethodUnload", 142, 1, 4, CLR_JIT,
     "MethodID:u64 ModuleID:u64 MethodStartAddress:u64 MethodSize:u32 MethodToken:u32 "
     "MethodFlags:u32 ClrInstanceID:u16 | ReJITID:u64"},
    {"MethodLoadVerbose", 143, 1, 4, CLR_JIT,
     "MethodID:u64 ModuleID:u64 MethodStartAddress:u64 MethodSize:u32 MethodToken:u32 "
     "MethodFlags:u32 MethodNamespace:text MethodName:text MethodSignature:text ClrInstanceID:u16 "
     "| ReJITID:u64"},
    {"MethodUnloadVerbose", 144, 1, 4, CLR_JIT,
     "MethodID:u64 ModuleID:u64 MethodStartAddress:u64 MethodSize:u32 MethodToken:u32 "
     "MethodFlags:u32 MethodNamespace:text MethodName:text MethodSignature:text ClrInstanceID:u16 "
     "| ReJITID:u64"},
    {"MethodJittingStarted", 145, 1, 5, CLR_JIT,
     "MethodID:u64 ModuleID:u64 MethodToken:u32 MethodILSize:u32 MethodNamespace:text "
     "MethodName:text MethodSignature:text ClrInstanceID:u16"},
    {"MethodJitMemoryAllocatedForCode", 146, 0, 5, CLR_JIT,
     "MethodID:u64 ModuleID:u64 JitHotCodeRequestSize:u64 JitRODataRequestSize:u64 "
     "AllocatedSizeForJitCode:u64 JitAllocFlag:u32 ClrInstanceID:u16"},
    {"DomainModuleLoad", 151, 1, 4, CLR_LOADER,
     "ModuleID:u64 AssemblyID:u64 AppDomainID:u64 ModuleFlags:u32 Reserved1:u32 ModuleILPath:text "
     "ModuleNativePath:text ClrInstanceID:u16"},
    {"ModuleLoad", 152, 1, 4, CLR_LOADER,
     "ModuleID:u64 AssemblyID:u64 ModuleFlags:u32 Reserved1:u32 ModuleILPath:text "
     "ModuleNativePath:text ClrInstanceID:u16 | ManagedPdbSignature:guid ManagedPdbAge:u32 "
     "ManagedPdbBuildPath:text NativePdbSignature:guid NativePdbAge:u32 NativePdbBuildPath:text"},
    {"ModuleUnload", 153, 1, 4, CLR_LOADER,
     "ModuleID:u64 AssemblyID:u64 ModuleFlags:u32 Reserved1:u32 ModuleILPath:text "
     "ModuleNativePath:text ClrInstanceID:u16 | ManagedPdbSignature:guid ManagedPdbAge:u32 "
     "ManagedPdbBuildPath:text NativePdbSignature:guid NativePdbAge:u32 NativePdbBuildPath:text"},
    {"AssemblyLoad", 154, 1, 4, CLR_LOADER,
     "AssemblyID:u64 AppDomainID:u64 BindingID:u64 AssemblyFlags:u32 "
     "FullyQualifiedAssemblyName:text ClrInstanceID:u16"},
    {"AssemblyUnload", 155, 1, 4, CLR_LOADER,
     "AssemblyID:u64 AppDomainID:u64 BindingID:u64 AssemblyFlags:u32 "
     "FullyQualifiedAssemblyName:text ClrInstanceID:u16"},
    {"AppDomainLoad", 156, 1, 4, CLR_LOADER,
     "AppDomainID:u64 AppDomainFlags:u32 AppDomainName:text AppDomainIndex:u32 ClrInstanceID:u16"},
    {"AppDomainUnload", 157, 1, 4, CLR_LOADER,
     "AppDomainID:u64 AppDomainFlags:u32 AppDomainName:text AppDomainIndex:u32 ClrInstanceID:u16"},
    {"ModuleRangeLoad", 158, 0, 4, CLR_PERF_TRACK,
     "ClrInstanceID:u16 ModuleID:u64 RangeBegin:u32 RangeSize:u32 RangeType:u8"},
    {"R2RGetEntryPoint", 159, 0, 4, CLR_PRECOMPILED,
     "MethodID:u64 MethodNamespace:text MethodName:text MethodSignature:text EntryPoint:u64 "
     "ClrInstanceID:u16"},
    {"R2RGetEntryPointStart", 160, 0, 4, CLR_PRECOMPILED, "MethodID:u64 ClrInstanceID:u16"},
    {"MethodJitInliningSucceeded", 185, 0, 5, CLR_JIT_TRACING, "*"},
    {"MethodJitInliningFailedAnsi", 186, 0, 5, CLR_JIT_TRACING, "*"},
    {"RuntimeInformationStart", 187, 0, 4, CLR_ALWAYS,
     "ClrInstanceID:u16 Sku:u16 BclMajorVersion:u16 BclMinorVersion:u16 BclBuildNumber:u16 "
     "BclQfeNumber:u16 VMMajorVersion:u16 VMMinorVersion:u16 VMBuildNumber:u16 VMQfeNumber:u16 "
     "StartupFlags:u32 StartupMode:u8 CommandLine:text ComObjectGuid:guid RuntimeDllPath:text"},
    {"MethodJitTailCallSucceeded", 188, 0, 5, CLR_JIT_TRACING, "*"},
    {"MethodJitTailCallFailedAnsi", 189, 0, 5, CLR_JIT_TRACING, "*"},
    {"MethodILToNativeMap", 190, 0, 5, CLR_IL_MAP, "* | *"},
    {"MethodJitTailCallFailed", 191, 0, 5, CLR_JIT_TRACING, "*"},
    {"MethodJitInliningFailed", 192, 0, 5, CLR_JIT_TRACING, "*"},
    {"IncreaseMemoryPressure", 200, 0, 5, CLR_GC, "BytesAllocated:u64 ClrInstanceID:u16"},
    {"DecreaseMemoryPressure", 201, 0, 5, CLR_GC, "BytesFreed:u64 ClrInstanceID:u16"},
    {"GCMarkWithType", 202, 0, 4, CLR_GC, "HeapNum:u32 ClrInstanceID:u16 Type:u32 Bytes:u64"},
    {"GCJoin", 203, 2, 5, CLR_GC,
     "Heap:u32 JoinTime:u32 JoinType:u32 ClrInstanceID:u16 JoinID:u32"},
    {"GCPerHeapHistory", 204, 3, 4, CLR_GC, "*"},
    {"GCGlobalHeapHistory", 205, 2, 4, CLR_GC, "* | * | *"},
    {"GenAwareBegin", 206, 0, 4, CLR_HEAP_DUMP, "Count:u32 ClrInstanceID:u16"},
    {"GenAwareEnd", 207, 0, 4, CLR_HEAP_DUMP, "Count:u32 ClrInstanceID:u16"},
    {"GCLOHCompact", 208, 0, 4, CLR_GC, "*"},
    {"GCFitBucketInfo", 209, 0, 5, CLR_GC, "*"},
    {"DebugIPCEventStart", 240, 0, 4, CLR_DEBUGGER, ""},
    {"DebugIPCEventEnd", 241, 0, 4, CLR_DEBUGGER, ""},
    {"DebugExceptionProcessingStart", 242, 0, 4, CLR_DEBUGGER, ""},
    {"DebugExceptionProcessingEnd", 243, 0, 4, CLR_DEBUGGER, ""},
    {"ExceptionCatchStart", 250, 0, 4, CLR_EXCEPTION,
     "EntryEIP:u64 MethodID:u64 MethodName:text ClrInstanceID:u16"},
    {"ExceptionCatchStop", 251, 0, 4, CLR_EXCEPTION, ""},
    {"ExceptionFinallyStart", 252, 0, 4, CLR_EXCEPTION,
     "EntryEIP:u64 MethodID:u64 MethodName:text ClrInstanceID:u16"},
    {"ExceptionFinallyStop", 253, 0, 4, CLR_EXCEPTION, ""},
    {"ExceptionFilterStart", 254, 0, 4, CLR_EXCEPTION,
     "EntryEIP:u64 MethodID:u64 MethodName:text ClrInstanceID:u16"},
    {"ExceptionFilterStop", 255, 0, 4, CLR_EXCEPTION, ""},
    {"ExceptionThrownStop", 256, 0, 4, CLR_EXCEPTION, ""},
    {"CodeSymbols", 260, 0, 5, CLR_CODE_SYMBOLS, "*"},
    {"EventSource", 270, 0, 4, CLR_EVENT_SOURCE,
     "EventID:i32 EventName:text EventSourceName:text Payload:text"},
    {"TieredCompilationSettings", 280, 0, 4, CLR_COMPILATION, "ClrInstanceID:u16 Flags:u32"},
    {"TieredCompilationPause", 281, 0, 4, CLR_COMPILATION, "ClrInstanceID:u16"},
    {"TieredCompilationResume", 282, 0, 4, CLR_COMPILATION, "ClrInstanceID:u16 NewMethodCount:u32"},
    {"TieredCompilationBackgroundJitStart", 283, 0, 4, CLR_COMPILATION,
     "ClrInstanceID:u16 PendingMethodCount:u32"},
    {"TieredCompilationBackgroundJitStop", 284, 0, 4, CLR_COMPILATION,
     "ClrInstanceID:u16 PendingMethodCount:u32 JittedMethodCount:u32"},
    {"AssemblyLoadStart", 290, 0, 4, CLR_BINDER,
     "ClrInstanceID:u16 AssemblyName:text AssemblyPath:text RequestingAssembly:text "
     "AssemblyLoadContext:text RequestingAssemblyLoadContext:text"},
    {"AssemblyLoadStop", 291, 0, 4, CLR_BINDER, "*"},
    {"ResolutionAttempted", 292, 0, 4, CLR_BINDER,
     "ClrInstanceID:u16 AssemblyName:text Stage:u16 AssemblyLoadContext:text Result:u16 "
     "ResultAssemblyName:text ResultAssemblyPath:text ErrorMessage:text"},
    {"AssemblyLoadContextResolvingHandlerInvoked", 293, 0, 4, CLR_BINDER,
     "ClrInstanceID:u16 AssemblyName:text HandlerName:text AssemblyLoadContext:text "
     "ResultAssemblyName:text ResultAssemblyPath:text"},
    {"AppDomainAssemblyResolveHandlerInvoked", 294, 0, 4, CLR_BINDER,
     "ClrInstanceID:u16 AssemblyName:text HandlerName:text ResultAssemblyName:text "
     "ResultAssemblyPath:text"},
    {"AssemblyLoadFromResolveHandlerInvoked", 295, 0, 4, CLR_BINDER,
     "ClrInstanceID:u16 AssemblyName:text IsTrackedLoad:i32 RequestingAssemblyPath:text "
     "ComputedRequestedAssemblyPath:text"},
    {"KnownPathProbed", 296, 0, 4, CLR_BINDER,
     "ClrInstanceID:u16 FilePath:text Source:u16 Result:i32"},
    {"JitInstrumentationData", 297, 0, 4, CLR_PGO, "*"},
    {"JitInstrumentationDataVerbose", 298, 0, 4, CLR_PGO, "*"},
    {"ProfilerMessage", 299, 0, 4, CLR_PROFILER, "ClrInstanceID:u16 Message:text"},
    {"ExecutionCheckpoint", 300, 0, 4, CLR_PERF_TRACK, "ClrInstanceID:u16 Name:text Timestamp:i64"},
    {"WaitHandleWaitStart", 301, 0, 5, CLR_WAIT_HANDLE,
     "WaitSource:u8 AssociatedObjectID:u64 ClrInstanceID:u16"},
    {"WaitHandleWaitStop", 302, 0, 5, CLR_WAIT_HANDLE, "ClrInstanceID:u16"},
    {"AllocationSampled", 303, 0, 4, CLR_ALLOCATION_SAMPLING,
     "AllocationKind:u32 ClrInstanceID:u16 TypeID:u64 TypeName:text Address:u64 ObjectSize:u64 "
     "SampledByteOffset:u64"},
};

static const struct clr_event private_events[] = {
    {"GCSettings", 2, 1, 4, CLR_PRIVATE_GC,
     "SegmentSize:u64 LargeObjectSegmentSize:u64 ServerGC:i32 ClrInstanceID:u16"},
    {"PrvGCMarkCards", 10, 1, 4, CLR_PRIVATE_GC, "HeapNum:u32 ClrInstanceID:u16"},
    {"BGCBegin", 11, 0, 4, CLR_PRIVATE_GC, "ClrInstanceID:u16"},
    {"BGC1stNonConEnd", 12, 0, 4, CLR_PRIVATE_GC, "ClrInstanceID:u16"},
    {"BGC1stConEnd", 13, 0, 4, CLR_PRIVATE_GC, "ClrInstanceID:u16"},
    {"BGC2ndNonConBegin", 14, 0, 4, CLR_PRIVATE_GC, "ClrInstanceID:u16"},
    {"BGC2ndNonConEnd", 15, 0, 4, CLR_PRIVATE_GC, "ClrInstanceID:u16"},
    {"BGC2ndConBegin", 16, 0, 4, CLR_PRIVATE_GC, "ClrInstanceID:u16"},
    {"BGC2ndConEnd", 17, 0, 4, CLR_PRIVATE_GC, "ClrInstanceID:u16"},
    {"BGCPlanEnd", 18, 0, 4, CLR_PRIVATE_GC, "ClrInstanceID:u16"},
    {"BGCSweepEnd", 19, 0, 4, CLR_PRIVATE_GC, "ClrInstanceID:u16"},
    {"BGCDrainMark", 20, 0, 4, CLR_PRIVATE_GC, "Objects:u64 ClrInstanceID:u16"},
    {"BGCRevisit", 21, 0, 4, CLR_PRIVATE_GC, "Pages:u64 Objects:u64 IsLarge:u32 ClrInstanceID:u16"},
    {"BGCOverflow", 22, 1, 4, CLR_PRIVATE_GC,
     "Min:u64 Max:u64 Objects:u64 IsLarge:u32 ClrInstanceID:u16 GenNumber:u32"},
    {"BGCAllocWaitBegin", 23, 0, 4, CLR_PRIVATE_GC, "Reason:u32 ClrInstanceID:u16"},
    {"BGCAllocWaitEnd", 24, 0, 4, CLR_PRIVATE_GC, "Reason:u32 ClrInstanceID:u16"},
    {"GCFullNotify", 25, 1, 4, CLR_PRIVATE_GC, "GenNumber:u32 IsAlloc:u32 ClrInstanceID:u16"},
    {"EEStartupStart", 80, 1, 4, CLR_PRIVATE_STARTUP, "ClrInstanceID:u16"},
    {"EEStartupEnd", 81, 1, 4, CLR_PRIVATE_STARTUP, "ClrInstanceID:u16"},
    {"PrestubWorker", 94, 1, 4, CLR_PRIVATE_STARTUP, "ClrInstanceID:u16"},
    {"PrestubWorkerEnd", 95, 1, 4, CLR_PRIVATE_STARTUP, "ClrInstanceID:u16"},
    {"ModuleRangeLoadPrivate", 158, 0, 4, CLR_PRIVATE_PERF_TRACK,
     "ClrInstanceID:u16 ModuleID:u64 RangeBegin:u32 RangeSize:u32 RangeType:u8 IBCType:u8 "
     "SectionType:u16"},
    {"FailFast", 191, 0, 4, CLR_ALWAYS,
     "FailFastUserMessage:text FailedEIP:u64 OSExitCode:u32 ClrExitCode:u32 ClrInstanceID:u16"},
    {"PrvFinalizeObject", 192, 0, 5, CLR_PRIVATE_GC,
     "TypeID:u64 ObjectID:u64 ClrInstanceID:u16 TypeName:text"},
    {"CCWRefCountChange", 193, 0, 5, CLR_PRIVATE_INTEROP,
     "HandleID:u64 ObjectID:u64 COMInterfacePointer:u64 NewRefCount:u32 AppDomainID:u64 "
     "ClassName:text NameSpace:text Operation:text ClrInstanceID:u16"},
    {"PrvSetGCHandle", 194, 0, 5, CLR_PRIVATE_GC_HANDLE,
     "HandleID:u64 ObjectID:u64 Kind:u32 Generation:u32 AppDomainID:u64 ClrInstanceID:u16"},
    {"PrvDestroyGCHandle", 195, 0, 5, CLR_PRIVATE_GC_HANDLE, "HandleID:u64 ClrInstanceID:u16"},
    {"PinPlugAtGCTime", 199, 0, 5, CLR_PRIVATE_GC,
     "PlugStart:u64 PlugEnd:u64 GapBeforeSize:u64 ClrInstanceID:u16"},
    {"MulticoreJit", 201, 0, 4, CLR_PRIVATE_MULTICORE_JIT,
     "ClrInstanceID:u16 String1:text String2:text Int1:i32 Int2:i32 Int3:i32"},
    {"MulticoreJitMethodCodeReturned", 202, 0, 4, CLR_PRIVATE_MULTICORE_JIT,
     "ClrInstanceID:u16 ModuleID:u64 MethodID:u64"},
};

const struct clr_provider clr_providers[CLR_PROVIDER_COUNT] = {
    [CLR_PUBLIC] = {"Microsoft-Windows-DotNETRuntime", "DotNETRuntime", public_events,
                    COUNT_OF(public_events)},
    [CLR_PRIVATE] = {"Microsoft-Windows-DotNETRuntimePrivate", "DotNETRuntimePrivate",
                     private_events, COUNT_OF(private_events)},
};

unsigned clr_event_last_version(const struct clr_event *event)
{
    unsigned version = event->first_version;
    for (const char *at = event->fields; *at; at++)
        version += *at == '|';
    return version;
}

void clr_event_name(const struct clr_event *event, unsigned version, char name[CLR_NAME_SIZE])
{
    if (version)
        snprintf(name, CLR_NAME_SIZE, "%s_V%u", event->name, version);
    else
        snprintf(name, CLR_NAME_SIZE, "%s", event->name);
}
