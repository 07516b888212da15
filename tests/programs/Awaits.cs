// Every way to await, each with a leaf of its own so that its logical stack is known.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

static class Awaits
{
    const MethodImplOptions Leaf = MethodImplOptions.NoInlining;
    static long sink;

    [MethodImpl(Leaf | MethodImplOptions.AggressiveOptimization)]
    static void Crunch()
    {
        long value = 1;
        for (int i = 0; i < 4_000_000; i++)
            value = (value ^ value >> 7) * 6364136223846793005 + i;
        sink += value;
    }

    static async Task Price() { await Task.Delay(1); Crunch(); }
    static async Task Checkout() => await Price();

    static async ValueTask<int> Lookup() { Crunch(); await Task.Yield(); Crunch(); return 1; }
    static async ValueTask Valued() => await Lookup().ConfigureAwait(false);

    static async Task Branch() { await Task.Yield(); Crunch(); }
    static async Task Both() => await Task.WhenAll(Branch(), Branch());

    [MethodImpl(Leaf)] static void Job() { Crunch(); sink++; }
    static async Task AsyncJob() { Crunch(); await Task.Yield(); Crunch(); }
    static async Task Offload() { await Task.Run(Job); await Task.Run(AsyncJob); }

    static async IAsyncEnumerable<int> Rows()
    {
        for (int i = 0; i < 2; i++) {
            await Task.Delay(10);
            Crunch();
            yield return i;
        }
    }

    static async Task Stream()
    {
        await foreach (int row in Rows()) {
            Crunch();
            await Task.Delay(5);
        }
    }

    // The two state machines have the same name.
    static class First { public static async Task Handle() => await Price(); }
    static class Second { public static async Task Handle() => await Branch(); }

    static async Task Shared<T>() { Crunch(); await Price(); }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    static async ValueTask Pooled() { await Task.Delay(1); Crunch(); }
    // Its chain is cut, so all of its time is a wait of its caller, which must not be Main.
    static async Task AwaitPooled() => await Pooled();

    static async Task Database() => await Task.Delay(80);
    static async Task Cache() { await Task.Delay(20); Crunch(); }

    // The cache has ended before anything awaits it.
    static async Task Overlap()
    {
        Task database = Database(), cache = Cache();
        await database;
        await cache;
    }

    static async Task Main(string[] arguments)
    {
        await Task.Yield();
        Console.WriteLine("ready");
        for (int round = 0; round < int.Parse(arguments[0]); round++) {
            await Checkout();
            await Valued();
            await Both();
            await Offload();
            await Stream();
            await First.Handle();
            await Second.Handle();
            await Shared<string>();
            await AwaitPooled();
            await Overlap();
        }
    }
}
