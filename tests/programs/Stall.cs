// Keeps as many strings as its argument says, compiles every method of the classes called Filler*,
// and then measures how long two threads are held up:
// one that allocates, and one that compiles and frees code. For each line on standard
// input it prints the longest stall since the last, in milliseconds; "gc" makes it collect first.
using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

public static class Stall
{
    static long longest;
    public static object Kept;

    static void Beat(Action work)
    {
        for (long last = Stopwatch.GetTimestamp(); ;)
        {
            Thread.Sleep(1);
            work();
            long now = Stopwatch.GetTimestamp();
            if (now - last > Interlocked.Read(ref longest)) Interlocked.Exchange(ref longest, now - last);
            last = now;
        }
    }

    static void Compile()
    {
        var method = new DynamicMethod("Passing", typeof(void), Type.EmptyTypes);
        method.GetILGenerator().Emit(OpCodes.Ret);
        ((Action)method.CreateDelegate(typeof(Action)))();
    }

    static int beats;

    // Freeing code is the finalizer thread's work, and an attach has to keep it off what it reads.
    static void CompileAndFree()
    {
        Compile();
        if (++beats % 8 != 0) return;
        GC.Collect(1);
        GC.WaitForPendingFinalizers();
    }

    public static void Main(string[] arguments)
    {
        string[] heap = Enumerable.Range(0, int.Parse(arguments[0])).Select(number => "item " + number).ToArray();
        MethodInfo[] methods = typeof(Stall).Assembly.GetTypes().Where(type => type.Name.StartsWith("Filler"))
            .SelectMany(type => type.GetMethods(BindingFlags.Static | BindingFlags.Public)).ToArray();
        foreach (MethodInfo method in methods) RuntimeHelpers.PrepareMethod(method.MethodHandle);
        foreach (Action work in new Action[] { () => Kept = new byte[100], CompileAndFree })
            new Thread(() => Beat(work)) { IsBackground = true }.Start();
        Console.WriteLine(methods.Length + " " + GC.GetTotalMemory(true));
        for (string line; (line = Console.In.ReadLine()) != null;)
        {
            if (line == "gc") GC.Collect();
            Thread.Sleep(20);
            double milliseconds = Interlocked.Exchange(ref longest, 0) * 1000.0 / Stopwatch.Frequency;
            Console.WriteLine(milliseconds.ToString(CultureInfo.InvariantCulture));
        }
        GC.KeepAlive(methods);
        GC.KeepAlive(heap);
    }
}
