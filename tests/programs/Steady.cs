// Idle until it reads a line, so that attaching to many is quick. Then it works until the next.
using System;
using System.Threading;

static class Steady
{
    static volatile bool done;

    static void Work()
    {
        var random = new Random(1);
        var words = new string[2000];
        while (!done)
        {
            for (int i = 0; i < words.Length; i++) words[i] = random.Next().ToString();
            Array.Sort(words, string.CompareOrdinal);
        }
    }

    static void Main()
    {
        Console.WriteLine("ready");
        Console.In.ReadLine();
        new Thread(Work).Start();
        Console.In.ReadLine();
        done = true;
    }
}
