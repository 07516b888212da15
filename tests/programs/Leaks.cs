// Objects that stay among many of the same type that do not.
using System;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Threading;

sealed class Parcel
{
    public long A, B, C, D, E, F;
}

// .NET counts its handles at each collection.
sealed class HandleCounter : EventListener
{
    readonly ManualResetEventSlim isCounted = new ManualResetEventSlim();
    uint count;

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Microsoft-Windows-DotNETRuntime")
            EnableEvents(source, EventLevel.Informational, (EventKeywords)1);
    }

    protected override void OnEventWritten(EventWrittenEventArgs written)
    {
        if (!written.EventName.StartsWith("GCHeapStats"))
            return;
        count = (uint)written.Payload[written.PayloadNames.IndexOf("GCHandleCount")];
        isCounted.Set();
    }

    public static uint Count()
    {
        using (var counter = new HandleCounter())
        {
            GC.Collect();
            counter.isCounted.Wait();
            return counter.count;
        }
    }
}

public class Leaks : MarshalByRefObject
{
    const int Megabyte = 1000000;
    static readonly List<object> kept = new List<object>();
    static readonly Random random = new Random(1);
    public static volatile object passing;

    // An array takes 24 to 32 bytes more than its length.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static byte[] Make()
    {
        var made = new byte[472 + random.Next(1000)];
        made[0] = 1;
        return made;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Keep() => kept.Add(Make());

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Drop() => passing = Make();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void KeepParcels(int megabytes)
    {
        for (int i = 0; i < megabytes * (Megabyte / 64); i++)
            kept.Add(new Parcel { A = i, B = i, C = i, D = i, E = i, F = i });
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Leak(int megabytes, int dropsForEach)
    {
        for (int i = 0; i < megabytes * 1000; i++)
        {
            Keep();
            for (int drops = 0; drops < dropsForEach; drops++)
                Drop();
        }
    }

    // Small and large objects of several threads, some of which last for a while.
    static void Crowd(int megabytes)
    {
        var threads = new List<Thread>();
        for (int seed = 0; seed < 4; seed++)
        {
            var own = new Random(seed);
            threads.Add(new Thread(() => {
                var recent = new object[200][];
                for (long left = (long)megabytes * Megabyte; left > 0;)
                {
                    var made = new object[1 + own.Next(own.Next(50) == 0 ? 40000 : 200)];
                    made[0] = made;
                    int place = own.Next(recent.Length);
                    if (recent[place] != null && recent[place][0] != recent[place])
                        throw new InvalidOperationException("the heap is damaged");
                    recent[place] = made;
                    left -= 8 * made.Length;
                }
            }));
        }
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    public void LeakHere() => Leak(20, 1);

    // The handles take the numbers of any that the unload has freed.
    static void LeakInDomain()
    {
        var domain = AppDomain.CreateDomain("guest");
        ((Leaks)domain.CreateInstanceFromAndUnwrap(typeof(Leaks).Assembly.Location, "Leaks")).LeakHere();
        AppDomain.Unload(domain);
        var handles = new List<WeakReference>();
        for (int i = 0; i < 5000; i++)
            handles.Add(new WeakReference(kept, true));
        GC.Collect();
        if (!handles.TrueForAll(handle => handle.Target == kept))
            throw new InvalidOperationException("a handle is gone");
    }

    static void Do(string step)
    {
        string[] words = step.Split(':');
        int amount = words.Length > 1 ? int.Parse(words[1]) : 0;
        switch (words[0])
        {
            case "leak": Leak(amount, int.Parse(words[2])); break;
            case "parcels": KeepParcels(amount); break;
            case "crowd": Crowd(amount); break;
            case "domain": LeakInDomain(); break;
            case "handles": Console.WriteLine(HandleCounter.Count()); break;
            case "reserve": kept.Capacity = amount; break;
            case "clear": kept.Clear(); break;
            case "collect": GC.Collect(); break;
            default: throw new ArgumentException(step);
        }
    }

    // Steps come as arguments, or else one on each line of the input.
    static void Main(string[] steps)
    {
        Array.ForEach(steps, Do);
        for (string line; steps.Length == 0 && (line = Console.ReadLine()) != null;)
        {
            Do(line);
            Console.WriteLine("done");
        }
    }
}
