// Two loops that are inlined into one caller at 3:1, one of them through another method.
using System;
using System.Runtime.CompilerServices;

class Box<T>
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public long Light(long x, int rounds)
    {
        for (int i = 0; i < rounds; i++) x = x * x + i; // the light loop
        return x;
    }
}

static class Inlined
{
    const MethodImplOptions Optimized = (MethodImplOptions)512;
    static long sink;

#if APART
    [MethodImpl(MethodImplOptions.NoInlining | Optimized)]
#else
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    static long Heavy(long x, int rounds)
    {
        for (int i = 0; i < rounds; i++) x = x * x + i; // the heavy loop
        return x;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Middle(long x, int rounds)
    {
        sink++;
        x = Heavy(x, rounds); // the inner call
        return x + sink;
    }

    static long Twice(long x) { return x + x; }

    [MethodImpl(MethodImplOptions.NoInlining | Optimized)]
    static long Outer(Box<string> box, long x, int rounds)
    {
        x = Middle(x, 3 * rounds); // the heavy call
        x = box.Light(x, rounds); // the light call
        return Twice(x);
    }

    static void Main(string[] arguments)
    {
        if (arguments.Length > 1)
        {
            Console.WriteLine("ready");
            Console.ReadLine();
        }
        var random = new Random(1);
        for (int i = int.Parse(arguments[0]); i > 0; i--)
            sink += Outer(new Box<string>(), i, 10000 + random.Next(10000));
    }
}
