// Opens an archive with PerfView's own library, and prints "sample FRAME;FRAME..." for each of its
// samples and "event NAME FIELD" for some of the runtime's events.
using System;
using System.Collections.Generic;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Stacks;
using Microsoft.Diagnostics.Tracing.StackSources;

var source = new ParallelLinuxPerfScriptStackSource(args[0]);
source.ForEach(sample =>
{
    var frames = new List<string>();
    for (var stack = sample.StackIndex; stack != StackSourceCallStackIndex.Invalid; stack = source.GetCallerIndex(stack))
        frames.Insert(0, source.GetFrameName(source.GetFrameIndex(stack), false));
    Console.WriteLine("sample " + string.Join(";", frames));
});

using var events = new CtfTraceEventSource(args[0]);
events.Clr.GCStart += data => Console.WriteLine("event gc " + data.Reason);
events.Clr.ExceptionStart += data => Console.WriteLine("event exception " + data.ExceptionType);
events.Clr.MethodLoadVerbose += data => Console.WriteLine("event method " + data.MethodName);
events.Process();
