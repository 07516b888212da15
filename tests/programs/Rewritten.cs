// rewriting_profiler.c puts instructions in front of the first method, which moves its statements.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

static class Rewritten
{
    static long sum;
    static volatile bool stop;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Target()
    {
        Spin();
        sum++;
        sum++;
        sum++;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Spin()
    {
        for (int i = 0; i < 100000; i++) sum = sum * 31 + i; // the loop
    }

    static void Main(string[] arguments)
    {
        var worker = new Thread(() => { while (!stop) Target(); });
        worker.Start();
        if (arguments.Length == 0)
            Thread.Sleep(400);
        else
        {
            Console.WriteLine("ready");
            Console.ReadLine();
        }
        stop = true;
        worker.Join();
        Console.WriteLine("done");
    }
}
