// Labels its requests from managed code, as docs/requests.md shows.
using System;
using System.Diagnostics;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Labels
{
    // LABELS

    public static object kept;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Shared(int rounds)
    {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum = (sum * 31 + i) % 1000003;
        kept = new byte[4000 + sum % 2];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Refuse()
    {
        try { throw new InvalidOperationException(); }
        catch (InvalidOperationException) { Thread.Sleep(1); }
    }

    static void Main()
    {
        Process self = Process.GetCurrentProcess();
        TimeSpan end = self.TotalProcessorTime + TimeSpan.FromSeconds(1);
        while (self.TotalProcessorTime < end)
        {
            for (int i = 0; i < 100; i++)
            {
                Label("endpoint", "GET /cart");
                Shared(30000);
                Label("endpoint", "GET /sök");
                Shared(10000);
            }
            Label("endpoint", "POST /pay");
            Refuse();
            ClearLabels();
        }
    }
}
