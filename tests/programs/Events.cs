// Programs with known runtime events, for Mono and .NET alike: Events.exe SCENARIO [COUNT].
// With "wait" before the scenario it prints "ready" and starts when it has read a line; it then
// prints "done", and does it all again for each further line.
using System;
using System.Diagnostics.Tracing;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class OrderRejected : Exception {
    public OrderRejected(string message) : base(message) {}
}

class Parcel<T> {
#pragma warning disable 649 // two of them only take up room
    public T First, Second, Third, Fourth;
}

[EventSource(Name = "Shop-Orders")]
sealed class Orders : EventSource {
    public static readonly Orders Log = new Orders();

    [Event(1)]
    public void Placed(string item, int quantity) { WriteEvent(1, item, quantity); }

    [Event(2)]
    public void Paid(double amount, bool inCash, long change) { WriteEvent(2, amount, inCash, change); }

    [Event(3)]
    public void Shipped(Guid parcel, DateTime due, DayOfWeek day, char bay, float weight, string note,
                        short floor) {
        WriteEvent(3, parcel, due, day, bay, weight, note, floor);
    }

    [NonEvent]
    public void PlaceOne(string item) { Placed(item, 1); }
}

sealed class Scales : EventSource {
    public Scales() : base(EventSourceSettings.EtwSelfDescribingEventFormat) {}

    public void Weighed(int[] weights, string unit) { WriteEvent(1, weights, unit); }
}

static class Events {
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static readonly object gate = new object();
    static volatile object kept;
    // Work after a call keeps it from becoming a jump, which would take its caller off the stack.
    static volatile int steps;

    [MethodImpl(Apart)]
    static void SleepOneSecond() {
        Thread.Sleep(1000);
        steps++;
    }

    [MethodImpl(Apart)]
    static void HoldLock() {
        lock (gate) {
            steps = -1;
            Thread.Sleep(500);
        }
    }

    [MethodImpl(Apart)]
    static void WaitForLock() {
        lock (gate)
            steps++;
    }

    static void Contend() {
        var holder = new Thread(HoldLock);
        holder.Start();
        while (steps != -1)
            Thread.Yield();
        WaitForLock();
        holder.Join();
    }

    [MethodImpl(Apart)]
    static void ThrowExceptions(int count) {
        for (int i = 0; i < count; i++) {
            try {
                throw new OrderRejected("out of \"stock\"\n");
            } catch (OrderRejected) {
                steps++;
            }
        }
    }

    [MethodImpl(Apart)]
    static void ForceCollections(int count) {
        for (int i = 0; i < count; i++)
            GC.Collect();
        steps++;
    }

    // 48 bytes each.
    [MethodImpl(Apart)]
    static void AllocateParcels(long bytes) {
        for (long i = 0; i < bytes / 48; i++)
            kept = new Parcel<long>();
    }

    [MethodImpl(Apart)]
    static void AllocateBuffers(long bytes) {
        for (long i = 0; i < bytes / 200000; i++)
            kept = new byte[200000];
    }

    // Small objects, strings and arrays, of which a few live on.
    [MethodImpl(Apart)]
    static void Churn(int millions) {
        var recent = new object[1024];
        for (int i = 0; i < millions * 1000000; i++)
            recent[i & 1023] = new Parcel<object> { First = new int[i & 15], Second = i.ToString() };
    }

    // Old objects that keep being replaced, which is what calls for background collections.
    [MethodImpl(Apart)]
    static void GrowOld() {
        var old = new object[20000];
        for (int i = 0; i < 200000; i++)
            old[i % old.Length] = new object[i % 100 == 0 ? 50000 : 100];
        GC.Collect(); // it waits for one that is under way, which would otherwise never end
    }

    [MethodImpl(Apart)]
    static void PlaceOrders() {
        Orders.Log.Placed("tea \u00e9\"", 3);
        Orders.Log.Paid(2.5, true, -7);
        Orders.Log.PlaceOne("cake");
        steps++;
    }

    // Events that describe themselves, some from a source without a class.
    static void Describe() {
        var source = new EventSource("Shop-Late");
        var batch = new Guid("00112233-4455-6677-8899-aabbccddeeff");
        var due = new DateTime(2030, 1, 2, 3, 4, 5, DateTimeKind.Utc);
        string note = Type.GetType("Mono.Runtime") != null ? null : ""; // .NET refuses null
        Orders.Log.Shipped(batch, due, DayOfWeek.Friday, 'B', 1.5f, note, -2);
        new Scales().Weighed(new[] { 3, -4 }, "kg");
        source.Write("Stacked", new { heights = new[] { 5 } }); // .NET has no metadata for this
        source.Write("Packed", new {
            fragile = true, to = new { town = "Ely", floor = (byte)2 }, batch, due,
        });
    }

    // Every kind of event at once, on many threads.
    static void Crowd(int rounds) {
        var threads = new Thread[8];
        for (int i = 0; i < threads.Length; i++) {
            threads[i] = new Thread(() => {
                for (int round = 0; round < rounds; round++) {
                    lock (gate)
                        ThrowExceptions(1);
                    AllocateParcels(100000);
                    Orders.Log.PlaceOne("bun");
                    ForceCollections(round % 50 == 0 ? 1 : 0);
                }
            });
            threads[i].Start();
        }
        foreach (var thread in threads)
            thread.Join();
    }

    [MethodImpl(Apart)]
    static void LoadAssembly() {
        kept = System.Reflection.Assembly.Load("System.Numerics, Version=4.0.0.0, Culture=neutral, " +
                                               "PublicKeyToken=b77a5c561934e089");
    }

    static void UsePool() {
        var done = new ManualResetEvent(false);
        ThreadPool.QueueUserWorkItem(_ => done.Set());
        done.WaitOne();
    }

    delegate int Comparison(IntPtr left, IntPtr right);

    [DllImport("libc.so.6")]
    static extern void qsort(int[] items, IntPtr count, IntPtr size, Comparison compare);

    [MethodImpl(Apart)]
    static int Compare(IntPtr left, IntPtr right) {
        ThrowExceptions(1);
        return 0;
    }

    [MethodImpl(Apart)]
    static void SortNatively() {
        qsort(new int[2], (IntPtr)2, (IntPtr)4, Compare);
        steps++;
    }

    [MethodImpl(Apart)]
    static void Descend(int depth) {
        if (depth > 0)
            Descend(depth - 1);
        else
            ThrowExceptions(1);
        steps++;
    }

    class Shelf<T> {
        public class Slot {}
        public class Full : Exception {}
    }

    [MethodImpl(Apart)]
    static void UseNestedTypes() {
        kept = new Shelf<int>.Slot[1000000];
        try {
            throw new Shelf<int>.Full();
        } catch (Exception) {
            steps++;
        }
    }

    [MethodImpl(Apart)]
    static void FollowNull() {
        try {
            steps = ((int[])kept).Length;
        } catch (NullReferenceException) {
            steps++;
        }
    }

    [MethodImpl(Apart)]
    static void CallEmitted() {
        var method = new DynamicMethod("Emitted", null, new[] { typeof(Action) });
        var code = method.GetILGenerator();
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Callvirt, typeof(Action).GetMethod("Invoke"));
        code.Emit(OpCodes.Newobj, typeof(TimeoutException).GetConstructor(Type.EmptyTypes));
        code.Emit(OpCodes.Throw);
        try {
            ((Action<Action>)method.CreateDelegate(typeof(Action<Action>)))(() => Descend(0));
        } catch (TimeoutException) {
            steps++;
        }
    }

    static void InDomain() {
        LoadAssembly();
        ThrowExceptions(1);
    }

    static void VisitDomain() {
        var domain = AppDomain.CreateDomain("other");
        domain.DoCallBack(InDomain);
        AppDomain.Unload(domain);
    }

    static void Run(string scenario, int count) {
        switch (scenario) {
        case "known":
            SleepOneSecond();
            Contend();
            ThrowExceptions(250);
            ForceCollections(7);
            break;
        case "others":
            PlaceOrders();
            LoadAssembly();
            UsePool();
            AllocateParcels(100000000);
            AllocateBuffers(300000000);
            break;
        case "stacks":
            FollowNull();
            UseNestedTypes();
            SortNatively();
            CallEmitted();
            Descend(1000);
            break;
        case "describe": Describe(); break;
        case "domain": VisitDomain(); break;
        case "crowd": Crowd(count); break;
        case "old": GrowOld(); break;
        case "flood": ThrowExceptions(count); break;
        case "churn": Churn(count); break;
        default: throw new ArgumentException("no such scenario: " + scenario);
        }
    }

    // Scenarios may be joined with "+".
    static void RunAll(string[] arguments, int first) {
        foreach (string scenario in arguments[first].Split(new[] { '+' }))
            Run(scenario, arguments.Length > first + 1 ? int.Parse(arguments[first + 1]) : 1);
    }

    static void Main(string[] arguments) {
        if (arguments[0] != "wait") {
            RunAll(arguments, 0);
            return;
        }
        Orders.Log.IsEnabled();
        Console.WriteLine("ready");
        while (Console.ReadLine() != null) {
            RunAll(arguments, 1);
            Console.WriteLine("done");
        }
    }
}
