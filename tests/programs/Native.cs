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

    static void Main()
    {
        long sum = 0, end = Environment.TickCount64 + 600;
        var cart = new Cart<string>();
        Func<string, long> lambda = text => Spin(text) + 1;
        while (Environment.TickCount64 < end) sum += lambda("abc") + cart.Add_All("x", 3000);
        var reflected = typeof(Program).GetMethod("By_Name").MakeGenericMethod(typeof(string));
        sum += (long)reflected.Invoke(null, new object[] { "x", new[] { 50000000 } });
        Console.WriteLine(sum == 1 ? "" : "done");
    }
}
