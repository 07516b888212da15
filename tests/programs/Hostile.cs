// Managed programs that are hard on an agent. Each prints the same every time and exits with 42.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Threading;

public static class Hostile
{
    [DllImport("libc.so.6")] static extern int close(int descriptor);
    [DllImport("libc.so.6")] static extern int setrlimit(int resource, long[] limits);

    static readonly List<Delegate> kept = new List<Delegate>();

    static int Compile(string prefix, int first, int count)
    {
        int sum = 0;
        for (int number = first; number < first + count; number++)
        {
            var method = new DynamicMethod(prefix + number, typeof(int), Type.EmptyTypes, typeof(Hostile));
            ILGenerator code = method.GetILGenerator();
            code.Emit(OpCodes.Ldc_I4, number);
            code.Emit(OpCodes.Ret);
            var compiled = (Func<int>)method.CreateDelegate(typeof(Func<int>));
            sum += compiled();
            lock (kept) kept.Add(compiled);
        }
        return sum;
    }

    static int OnThreads(int count, Func<int, int> work)
    {
        int sum = 0;
        var go = new ManualResetEvent(false);
        var threads = Enumerable.Range(0, count)
            .Select(index => new Thread(() => { go.WaitOne(); Interlocked.Add(ref sum, work(index)); })).ToList();
        threads.ForEach(thread => thread.Start());
        go.Set();
        threads.ForEach(thread => thread.Join());
        return sum;
    }

    static int RunChild()
    {
        using (var child = Process.Start(new ProcessStartInfo("/bin/sh", "-c \"exit 7\"") { UseShellExecute = false }))
        {
            child.WaitForExit();
            return child.ExitCode;
        }
    }

    static void CloseAgentsDescriptors()
    {
        // The runtime would not survive losing its own.
        foreach (string path in Directory.GetFileSystemEntries("/proc/self/fd"))
        {
            var target = new byte[512];
            int length = (int)readlink(path, target, (IntPtr)target.Length);
            string name = System.Text.Encoding.UTF8.GetString(target, 0, Math.Max(length, 0));
            if (name.EndsWith(".log") || name.EndsWith(".map") || name.EndsWith(".dump"))
                close(int.Parse(Path.GetFileName(path)));
        }
    }

    [DllImport("libc.so.6")] static extern IntPtr readlink(string path, byte[] target, IntPtr size);

    static int Trouble()
    {
        int sum = Compile("Method", 0, 20);
        try { throw new InvalidOperationException("expected"); }
        catch (InvalidOperationException error) { Console.WriteLine(error.Message); }
        kept.Clear();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        return sum;
    }

    // Everything at once, on 64 threads.
    static int Storm()
    {
        int sum = Compile("Early", 0, 10);
        CloseAgentsDescriptors();
        using (File.Create("own")) sum += OnThreads(64, index => Compile("Method", index * 16, 16) + (index % 8 == 0 ? RunChild() : 0));
        return sum + (int)new FileInfo("own").Length;
    }

    public static int Main(string[] arguments)
    {
        switch (arguments[0])
        {
            case "little": Console.WriteLine(Trouble()); break;
            case "compile": Console.WriteLine(Compile("Method", 0, int.Parse(arguments[1]))); break;
            case "storm": Console.WriteLine(Storm()); break;
            case "limit":
                // Only now: .NET itself does not start under such a limit.
                Console.WriteLine(setrlimit(1, new long[2]) + Compile("Method", 0, 1000));
                break;
            case "pause":
                Console.WriteLine("paused");
                Console.In.ReadLine();
                Console.WriteLine(Compile("Method", 0, 1000));
                break;
        }
        return 42;
    }
}
