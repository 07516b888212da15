// Real calls that stand in one statement with inlined methods.
using System;
using System.Runtime.CompilerServices;

static class Calls
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining | (MethodImplOptions)512;
    const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining;
    static long sink;

    [MethodImpl(Inline)]
    static long Spin(long x)
    {
        for (int i = 0; i < 20000; i++) x = x * x + i;
        return x;
    }

    [MethodImpl(Apart)] static long AfterInlined(long x) { return Spin(x); }
    [MethodImpl(Apart)] static long AfterNested(long x) { return Spin(x); }
    [MethodImpl(Apart)] static long FromInlined(long x) { return Spin(x); }
    [MethodImpl(Apart)] static long FromWrapper(long x) { return Spin(x); }
    [MethodImpl(Apart)] static long FromBoth(long x) { return Spin(x); }
    [MethodImpl(Apart)] static long ByDelegate(long x) { return Spin(x); }
    [MethodImpl(Apart)] static long ByInlinedDelegate(long x) { return Spin(x); }
    [MethodImpl(Apart)] static long Rare(long x) { return x; }

    // It has a call of its own, so that having one proves nothing.
    [MethodImpl(Inline)]
    static long Checked(long x)
    {
        if (x == -1) sink = Rare(x);
        sink++;
        return x;
    }

    [MethodImpl(Inline)]
    static long Nested(long x)
    {
        sink++;
        sink += AfterNested(Checked(x));
        return x;
    }

    [MethodImpl(Inline)]
    static long Wrapper(long x) { return FromWrapper(x); }

    [MethodImpl(Inline)]
    static void Calling(long x)
    {
        sink = FromInlined(x);
        sink = Wrapper(x);
        sink++;
    }

    [MethodImpl(Inline)]
    static long RarelyCalling(long x)
    {
        if (x == -1) sink = FromBoth(x);
        sink++;
        return x;
    }

    [MethodImpl(Inline)]
    static void Invoking(long x, Func<long, long> function)
    {
        sink = function(x);
        sink++;
    }

    [MethodImpl(Apart)]
    static void Outer(long x, Func<long, long> function, Func<long, long> other)
    {
        sink = AfterInlined(Checked(x));
        Nested(x);
        Calling(x);
        Calling(x + 1);
        sink = FromBoth(RarelyCalling(x));
        sink = function(Checked(x));
        Invoking(x, other);
        sink++;
    }

    static void Main()
    {
        for (int i = 0; i < 1500; i++) Outer(i, ByDelegate, ByInlinedDelegate);
        Halve(new Part { length = 200000 });
    }

    struct Part
    {
        public long start, length;

        [MethodImpl(Inline)]
        public Part Slice(long from, long count)
        {
            if (from + count > length) Rare(from);
            Part part;
            part.start = start + from;
            part.length = count;
            return part;
        }
    }

    [MethodImpl(Apart)]
    static void Halve(Part part)
    {
        if (part.length < 100) { sink = Spin(sink); return; }
        Halve(part.Slice(0, part.length / 2));
        Halve(part.Slice(part.length / 2, part.length / 2));
        sink++;
    }
}
