// One trouble that the summary should find, or none: TROUBLE SECONDS.
// With LIBRARY defined it is the package that the program uses.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

#if LIBRARY
namespace Vendor
{
    public static class Hashes
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static long Mix(long value)
        {
            for (int i = 0; i < 20000; i++) value = value * 31 % 1000003 + i;
            return value;
        }
    }
}
#else
namespace Shop
{
    static class Troubles
    {
        class Item { public Item Next; }

        static readonly Item[] kept = new Item[500000];
        static readonly object gate = new object();
        static int next;

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Hoard()
        {
            for (int i = 0; i < 20000; i++)
                kept[next = (next + 7919) % kept.Length] = new Item { Next = new Item() }; // hoards
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Parse()
        {
            try { int.Parse("many"); } // throws
            catch (FormatException) { }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Book()
        {
            lock (gate) // contends
                Thread.Sleep(5);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Price()
        {
            next += (int)Vendor.Hashes.Mix(next) % 2; // prices
        }

        // CPU time, so that a busy machine does not leave too few samples.
        [DllImport("libc")]
        static extern long clock();

        static void Repeat(Action work, double seconds)
        {
            for (long end = clock() + (long)(seconds * 1e6); clock() < end;) work();
        }

        static void Contend(double seconds)
        {
            for (var watch = Stopwatch.StartNew(); watch.Elapsed.TotalSeconds < seconds;) Book();
        }

        static void Main(string[] arguments)
        {
            string trouble = arguments[0];
            double seconds = double.Parse(arguments[1], System.Globalization.CultureInfo.InvariantCulture);
            for (int i = 0; trouble == "lock" && i < 3; i++) new Thread(() => Contend(seconds)).Start();
            if (trouble == "lock") Contend(seconds);
            else Repeat(trouble == "gc" ? Hoard : trouble == "exceptions" ? (Action)Parse : Price, seconds);
        }
    }
}
#endif
