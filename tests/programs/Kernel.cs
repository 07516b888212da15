// Managed methods that keep the kernel busy in known ways.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Kernel {
    const int NoHugePages = 15;
    static readonly int Page = Environment.SystemPageSize;
    static volatile int steps;

    [DllImport("libc")]
    static extern int madvise(IntPtr start, IntPtr size, int advice);

    [DllImport("libc")]
    static extern int poll(IntPtr descriptors, IntPtr count, int milliseconds);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void TouchPages(int count) {
        long start = ((long)Marshal.AllocHGlobal((count + 1) * Page) + Page - 1) & -Page;
        madvise((IntPtr)start, (IntPtr)(count * Page), NoHugePages);
        for (int i = 0; i < count; i++)
            ((byte*)start)[i * Page] = 1;
    }

    // libc's poll does not save the frame pointer.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WaitInPoll(int milliseconds) {
        poll(IntPtr.Zero, IntPtr.Zero, milliseconds);
        steps++;
    }

    static void Main(string[] arguments) {
        if (arguments[0] == "faults")
            TouchPages(int.Parse(arguments[1]));
        else
            WaitInPoll(int.Parse(arguments[1]));
    }
}
