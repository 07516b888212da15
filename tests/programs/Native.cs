// Compiled with NativeAOT: names that its symbols cannot spell.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace My_Shop.Orders;

static class Program
{
    class Cart<T>
    {
        readonly Dictionary<int, T> items = new();

        [MethodImpl(MethodImplOptions.NoInlining)]
        public long Add_All(T item, int count)
        {
            for (int i = 0; i < count; i++) items[i & 1023] = item;
            return items.Count;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Spin(long x, int count)
    {
        for (int i = 0; i < count; i++) x = x * 31 + (x >> 7); // the line of Spin
        return x;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Spin(string text) => Spin(text.Length, 20000) + new int[text.Length * 900].Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long By_Name<TItem>(TItem item, int[] counts) => Spin(1, counts[0]) + 1;

    // Reflection reaches these, and knows them by stubs or by instances that have no metadata.
    struct Coin
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public long Round_Up(int count) => Spin(2, count) + 2;
    }

    struct Pair<T>
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public long Sum(T item, int count) => Spin(3, count) + typeof(T).Name.Length;
    }

    class Box<T>
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public long Weigh(T item, int count) => Spin(4, count) + 4;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Reach(int count) =>
        typeof(Coin).GetMethod("Round_Up").Name.Length + new Coin().Round_Up(count)
        + typeof(Pair<int>).GetMethod("Sum").Name.Length + new Pair<int>().Sum(1, count)
        + typeof(Pair<string>).GetMethod("Sum").Name.Length + new Pair<string>().Sum("", count)
        + typeof(Box<int>).GetMethod("Weigh").Name.Length + new Box<int>().Weigh(1, count)
        + typeof(Box<string>).GetMethod("Weigh").Name.Length + new Box<string>().Weigh("", count);

    static void Main()
    {
        long sum = 0, end = Environment.TickCount64 + 600;
        var cart = new Cart<string>();
        Func<string, long> lambda = text => Spin(text) + 1;
        while (Environment.TickCount64 < end) sum += lambda("abc") + cart.Add_All("x", 3000);
        var reflected = typeof(Program).GetMethod("By_Name").MakeGenericMethod(typeof(string));
        sum += (long)reflected.Invoke(null, new object[] { "x", new[] { 50000000 } });
        sum += Reach(10000000);
        Console.WriteLine(sum == 1 ? "" : "done");
    }
}
