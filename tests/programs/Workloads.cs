// Programs with a known shape, for the tests. The first argument names one, or
// several with their seconds, as in split:2,sort:1.
// It has to compile with mcs and with Roslyn, and to run on Mono and on .NET.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Shop
{
    public static class Clock
    {
        public static long Sink;

        [DllImport("libc")] static extern long clock();

        // On a busy machine it makes up for the CPU time that it did not get.
        public static void RunFor(double seconds, Action action)
        {
            double end = clock() / 1e6 + seconds;
            for (int round = 0; round < 6 && seconds > 0; round++, seconds = end - clock() / 1e6)
                for (var watch = Stopwatch.StartNew(); watch.Elapsed.TotalSeconds < seconds;)
                    action();
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static long Spin(int rounds)
        {
            long x = 1;
            for (int i = 0; i < rounds; i++) x = x * 31 + (x >> 7) + i;
            return x;
        }
    }

    public static class Split
    {
        // The loops wait on one multiplication after another, so every optimised tier is as fast.
        const MethodImplOptions Apart = MethodImplOptions.NoInlining;

        [MethodImpl(Apart)] static long Six(int n) { long x = 1; for (int i = 0; i < n; i++) x = x * x + 3; return x; }
        [MethodImpl(Apart)] static long Three(int n) { long x = 1; for (int i = 0; i < n; i++) x = x * x + 5; return x; }
        [MethodImpl(Apart)] static long One(int n) { long x = 1; for (int i = 0; i < n; i++) x = x * x + 7; return x; }

        public static void Run(double seconds)
        {
            // Rounds of varying length cannot fall into step with the sampler.
            var random = new Random(1);
            Clock.RunFor(seconds, () =>
            {
                int unit = 200000 + random.Next(400000);
                Clock.Sink += Six(6 * unit) + Three(3 * unit) + One(unit);
            });
        }
    }

    // Generation N is called GenerationN and runs on a thread called gN.
    public static class Reuse
    {
        static Delegate keepsCodeHeap;

        static void EmitLoop(ILGenerator il)
        {
            Label top = il.DefineLabel();
            il.DeclareLocal(typeof(long));
            il.MarkLabel(top);
            foreach (OpCode code in new[] { OpCodes.Ldloc_0, OpCodes.Ldloc_0, OpCodes.Mul, OpCodes.Ldarg_0, OpCodes.Conv_I8,
                         OpCodes.Add, OpCodes.Stloc_0, OpCodes.Ldarg_0, OpCodes.Ldc_I4_1, OpCodes.Sub, OpCodes.Dup })
                il.Emit(code);
            il.Emit(OpCodes.Starg_S, (byte)0);
            il.Emit(OpCodes.Brtrue, top);
            il.Emit(OpCodes.Ldloc_0);
            il.Emit(OpCodes.Ret);
        }

        public static Func<int, long> MakeDynamic(string name)
        {
            var method = new DynamicMethod(name, typeof(long), new[] { typeof(int) }, typeof(Reuse));
            EmitLoop(method.GetILGenerator());
            return (Func<int, long>)method.CreateDelegate(typeof(Func<int, long>));
        }

        static Func<int, long> MakeInAssembly(string name, AssemblyBuilderAccess access)
        {
            TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Plugin"), access)
                .DefineDynamicModule("Plugin").DefineType("Plugin", TypeAttributes.Public);
            EmitLoop(type.DefineMethod(name, MethodAttributes.Public | MethodAttributes.Static, typeof(long),
                new[] { typeof(int) }).GetILGenerator());
            return (Func<int, long>)Delegate.CreateDelegate(typeof(Func<int, long>), type.CreateType().GetMethod(name));
        }

        const int Rounds = 15000000;

        static void InDomain()
        {
            string name = AppDomain.CurrentDomain.FriendlyName;
            Clock.Sink += MakeInAssembly(name, AssemblyBuilderAccess.Run)(Rounds);
        }

        static void RunGeneration(string kind, string name)
        {
            if (kind == "dynamic")
                Clock.Sink += MakeDynamic(name)(Rounds);
            else if (kind == "collectible")
                Clock.Sink += MakeInAssembly(name, AssemblyBuilderAccess.RunAndCollect)(Rounds);
            else
                RunInDomain(name);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void RunInDomain(string name)
        {
            AppDomain domain = AppDomain.CreateDomain(name);
            domain.DoCallBack(InDomain);
            AppDomain.Unload(domain);
        }

        public static void Run(string kind)
        {
            keepsCodeHeap = MakeDynamic("Keeper");
            keepsCodeHeap.DynamicInvoke(1);
            for (int generation = 0; generation < 40; generation++)
            {
                string name = "Generation" + generation;
                var thread = new Thread(() => RunGeneration(kind, name)) { Name = "g" + generation };
                thread.Start();
                thread.Join();
                for (int i = 0; i < 4; i++) { GC.Collect(); GC.WaitForPendingFinalizers(); }
            }
        }
    }

    public static class Stacks
    {
        const MethodImplOptions Apart = MethodImplOptions.NoInlining;

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate int Comparison(IntPtr left, IntPtr right);
        [DllImport("libc.so.6")] static extern void qsort(int[] items, IntPtr count, IntPtr size, Comparison compare);

        [MethodImpl(Apart)]
        static int Compare(IntPtr left, IntPtr right)
        {
            Clock.Sink += Clock.Spin(50);
            return Marshal.ReadInt32(left).CompareTo(Marshal.ReadInt32(right));
        }

        [MethodImpl(Apart)]
        public static int Sort(int count)
        {
            var items = new int[count];
            for (int i = 0; i < count; i++) items[i] = i * 7919 % 10007;
            Comparison compare = Compare;
            qsort(items, (IntPtr)count, (IntPtr)sizeof(int), compare);
            GC.KeepAlive(compare);
            return items[0];
        }

        [MethodImpl(Apart)]
        public static long Recurse(int depth)
        {
            return (depth == 1 ? Clock.Spin(1000000) : Recurse(depth - 1)) ^ depth;
        }

        [MethodImpl(Apart)] static int LeafOfLeft(int x) { return x * 3 + 1; }
        [MethodImpl(Apart)] static int LeafOfRight(int x) { return x ^ (x >> 3); }
        [MethodImpl(Apart)] static int Left(int x) { return LeafOfLeft(x) + 1; }
        [MethodImpl(Apart)] static int Right(int x) { return LeafOfRight(x) + 2; }

        [MethodImpl(Apart)]
        public static int Leaves(int rounds)
        {
            int x = 0;
            for (int i = 0; i < rounds; i++) x = Right(Left(x));
            return x;
        }

        [MethodImpl(Apart)]
        public static long LongLoop(long rounds)
        {
            long x = 1;
            for (long i = 0; i < rounds; i++) x = x * x + ((i & 63) == 0 ? LeafOfLeft((int)i) : i);
            return x;
        }

        // Its OSR version has no epilogue to learn the frame from.
        [MethodImpl(Apart)]
        public static void EndlessLoop(long rounds)
        {
            for (long i = 0, x = 1; ; i++)
            {
                x = x * x + i;
                if (i == rounds) throw new OperationCanceledException(x.ToString());
            }
        }

        [MethodImpl(Apart)] static void Thrower(int x) { if (x >= 0) throw new InvalidOperationException("expected"); }
        [MethodImpl(Apart)] static long InFinally(int rounds) { return Clock.Spin(rounds) + 1; }
        [MethodImpl(Apart)] static long InCatch(int rounds) { return Clock.Spin(rounds) + 2; }

        [MethodImpl(Apart)]
        public static void Middle(int x, int rounds)
        {
            try { Thrower(x); }
            finally { Clock.Sink += InFinally(rounds); }
        }

        [MethodImpl(Apart)]
        public static void Catcher(int rounds)
        {
            try { Middle(1, rounds); }
            catch (InvalidOperationException) { Clock.Sink += InCatch(rounds); }
        }

        // Each round takes another route, says what the runtime sees, and spins on a thread of that name.
        [MethodImpl(Apart)] static long Plain(int route) { return Next(route) + 1; }
        [MethodImpl(Apart)] static long Generic<T>(int route, T unused) { return Next(route) + 2; }
        [MethodImpl(Apart)] static long Guarded(int route) { try { return Next(route) + 3; } finally { Clock.Sink++; } }
        [MethodImpl(Apart)] static unsafe long Allocating(int route) { int* room = stackalloc int[route % 50 + 1]; room[0] = 4; return Next(route) + room[0]; }

        [MethodImpl(Apart)]
        static long Next(int route)
        {
            if (route < 4)
            {
                var names = new List<string>();
                foreach (StackFrame frame in new StackTrace().GetFrames())
                    if (frame.GetMethod().DeclaringType == typeof(Stacks)) names.Insert(0, frame.GetMethod().Name);
                Console.WriteLine(Thread.CurrentThread.Name + " " + string.Join(" ", names));
                return Clock.Spin(20000000) + 5;
            }
            switch (route % 4)
            {
                case 0: return Plain(route / 4) + 1;
                case 1: return Generic(route / 4, "") + 2;
                case 2: return Guarded(route / 4) + 3;
                default: return Allocating(route / 4) + 4;
            }
        }

        public static long TakeRoute(int route) { return Next(route) + 1; }
    }

    public interface IShape { int Sides(); }
    public class Triangle : IShape { public int Sides() { return 3; } }
    public class Square : IShape { public int Sides() { return 4; } }
    public class Pentagon : IShape { public int Sides() { return 5; } }

    public class Basket<T>
    {
        public class Scale
        {
            [MethodImpl(MethodImplOptions.NoInlining)]
            public long Weigh<U>(T item, U[] others, ref double total) { return Clock.Spin(200000) + 1; }
        }
    }

    public static class Names
    {
        static async Task<long> Fetch() { await Task.Yield(); return Clock.Spin(200000) + 1; }
        static IEnumerable<long> Items() { yield return Clock.Spin(200000); }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static long Größe(int rounds) { return Clock.Spin(rounds) + 1; }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Everything()
        {
            double total = 0;
            int rounds = 200000;
            Func<int, long> lambda = extra => Clock.Spin(rounds) + extra;
            Clock.Sink += new Basket<int>.Scale().Weigh(1, new long[0], ref total) + lambda(1) + Fetch().Result + Größe(rounds);
            foreach (long item in Items()) Clock.Sink += item;
#if ROSLYN
            long Helper(int extra) { return Clock.Spin(rounds) + extra; }
            Clock.Sink += Helper(2);
#endif
        }

        public static int Dispatch(int rounds)
        {
            IShape[] shapes = { new Triangle(), new Square(), new Pentagon(), new Square() };
            int sides = 0;
            for (int i = 0; i < rounds; i++) sides += shapes[(i * 7 >> 2) & 3].Sides();
            return sides;
        }

        static int Twice(int number) { return 2 * number; }
        static readonly Func<int, int> twice = Twice;
        static readonly object[] kept = new object[1];
        public static object last;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static int CallsDelegate(int rounds)
        {
            int sum = 0;
            for (int i = 0; i < rounds; i++) sum += twice(i);
            return sum;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Allocates(int rounds)
        {
            for (int i = 0; i < rounds; i++) last = new Square();
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Stores(int rounds)
        {
            object[] value = kept;
            for (int i = 0; i < rounds; i++) last = value;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static int OneShape(IShape shape, int rounds)
        {
            int sides = 0;
            for (int i = 0; i < rounds; i++) sides += shape.Sides();
            return sides;
        }

        public static void Glue()
        {
            Clock.Sink += OneShape(new Pentagon(), 400000);
            Clock.Sink += Dispatch(200000) + CallsDelegate(400000);
            Allocates(100000);
            Stores(400000);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static long Lines(int rounds)
        {
            long cold = Clock.Spin(rounds / 10); // the cold call
            long x = cold | 1;
            for (int i = 0; i < rounds; i++) x = x * x * x * x * x * x * x + i; // the hot line
            return x + cold;
        }
    }

    // Run one instruction at a time between the two signals.
    public static unsafe class Stepped
    {
        [DllImport("libc.so.6")] static extern int raise(int signal);
        const int SIGURG = 23;

        struct Page { public fixed long Words[3000]; }

        [MethodImpl(MethodImplOptions.NoInlining)] static long Touch(long* words) { return words[0] = 1; }
        [MethodImpl(MethodImplOptions.NoInlining)] static long LargeFrame() { Page page; return Touch(page.Words) + 1; }
        [MethodImpl(MethodImplOptions.NoInlining)] static long Allocating(int count) { long* words = stackalloc long[count]; return Touch(words) + 1; }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static long ManyRegisters(long a, long b, long c, long d, long e, long f, long g, long h)
        {
            return Clock.Spin(1) * a + Clock.Spin(1) * b + Clock.Spin(1) * c + d * e + f * g + h;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static long Switch(int x)
        {
            switch (x)
            {
                case 0: return Allocating(9) + 1;
                case 1: return LargeFrame() + 2;
                case 2: return ManyRegisters(1, 2, 3, 4, 5, 6, 7, 8) + 3;
                case 3: return new Dictionary<string, int> { { "a", 1 } }["a"];
                case 4: return Stacks.Sort(3);
                case 5: return Names.Dispatch(8);
                default: return Stacks.Leaves(2);
            }
        }

        static void Round(bool throws)
        {
            for (int x = 0; x < 7; x++) Clock.Sink += Switch(x);
            Clock.Sink += Stacks.LongLoop(1100);
            Stacks.Middle(-1, 2);
            if (throws) Stacks.Catcher(2);
        }

        public static void Run(bool throws)
        {
            Clock.Sink += Stacks.LongLoop(1000000);
            raise(0);
            for (int i = 0; i < 3; i++) Round(throws);
            raise(SIGURG);
            Round(throws);
            raise(SIGURG);
        }
    }

    // Does the same kinds of work for as long as its standard input is open.
    public static class Server
    {
        static volatile bool done;

        static Thread Start(string name, Action action)
        {
            var thread = new Thread(() => action()) { Name = name };
            thread.Start();
            return thread;
        }

        static void Churn()
        {
            for (int i = 0; !done; i++)
            {
                var thread = new Thread(() => Clock.Sink += Reuse.MakeDynamic("Passing")(1000000)) { Name = "passing" };
                thread.Start();
                thread.Join();
                if (i % 8 == 0) GC.Collect();
            }
        }

        static void Work()
        {
            Func<int, long> early = Reuse.MakeDynamic("Early");
            while (!done) Clock.Sink += early(2000000) + Stacks.Sort(2000) + Names.Lines(500000);
        }

        public static void Run()
        {
            Thread[] threads = { Start("worker", Work), Start("churn", Churn) };
            Thread.Sleep(300);
            Console.WriteLine("ready");
            Console.In.ReadLine();
            done = true; // Mono can crash when it shuts down under threads that still compile
            foreach (var thread in threads) thread.Join();
            Console.WriteLine("done");
        }
    }

    public static class Program
    {
        static void OnThread(string name, Action action)
        {
            var thread = new Thread(() => action()) { Name = name };
            thread.Start();
            thread.Join();
        }

        static void LoadAndUnload(string path)
        {
            Type contexts = Type.GetType("System.Runtime.Loader.AssemblyLoadContext");
            object context = Activator.CreateInstance(contexts, "plugin", true);
            var copy = (Assembly)contexts.GetMethod("LoadFromAssemblyPath").Invoke(context, new object[] { path });
            copy.GetType("Shop.Names").GetMethod("Lines").Invoke(null, new object[] { 30000000 });
            contexts.GetMethod("Unload").Invoke(context, null);
        }

        public static int Main(string[] arguments)
        {
            if (arguments[0].IndexOf(':') >= 0)
            {
                foreach (string scene in arguments[0].Split(',')) Main(scene.Split(':'));
                return 0;
            }
            double seconds = arguments.Length > 1 ? double.Parse(arguments[1], System.Globalization.CultureInfo.InvariantCulture) : 1;
            switch (arguments[0])
            {
                case "split": Split.Run(seconds); break;
                case "dynamic": case "collectible": case "domains": Reuse.Run(arguments[0]); break;
                case "sort": Clock.RunFor(seconds, () => Clock.Sink += Stacks.Sort(5000)); break;
                case "recurse600": Clock.RunFor(seconds, () => Clock.Sink += Stacks.Recurse(600)); break;
                case "recurse1000": Clock.RunFor(seconds, () => Clock.Sink += Stacks.Recurse(1000)); break;
                case "recurse9000": Clock.RunFor(seconds, () => Clock.Sink += Stacks.Recurse(9000)); break;
                case "leaves": Clock.RunFor(seconds, () => Clock.Sink += Stacks.Leaves(100000)); break;
                case "osr":
                    Clock.Sink += Stacks.LongLoop((long)(seconds * 4e8));
                    try { Stacks.EndlessLoop((long)(seconds * 4e8)); } catch (OperationCanceledException) { }
                    break;
                case "throw": Clock.RunFor(seconds, () => Stacks.Catcher(2000)); break;
                case "faults": Clock.RunFor(seconds, Faults.Catcher); break;
                case "signatures": Signatures.Run(seconds); break;
                case "routes":
                    var random = new Random(7);
                    for (int i = 0; i < 12; i++) OnThread("route" + i, () => Clock.Sink += Stacks.TakeRoute(random.Next(1 << 20)));
                    break;
                case "names": Clock.RunFor(seconds, Names.Everything); break;
                case "dispatch": Clock.RunFor(seconds, () => Clock.Sink += Names.Dispatch(1000000)); break;
                case "glue": Clock.RunFor(seconds, Names.Glue); break;
                case "lines": Clock.RunFor(seconds, () => Clock.Sink += Names.Lines(2000000)); break;
                case "step": Stepped.Run(false); break;
                case "step-throw": Stepped.Run(true); break;
                case "threads":
                    OnThread("first", () => Split.Run(seconds));
                    OnThread("second", () => Clock.RunFor(seconds, () => Clock.Sink += Stacks.Leaves(100000)));
                    break;
                case "context":
                    OnThread("plugin", () => LoadAndUnload(typeof(Program).Assembly.Location));
                    for (int i = 0; i < 10; i++) { GC.Collect(); GC.WaitForPendingFinalizers(); }
                    break;
                case "trace":
                    try { Stacks.Middle(1, 1); } catch (Exception error) { Console.WriteLine(error); }
                    return 3;
                case "serve": Server.Run(); break;
                case "wait":
                    Clock.Sink += Names.Lines(10) + Reuse.MakeDynamic("Early")(10);
                    Console.WriteLine("ready");
                    Console.In.ReadLine();
                    break;
                default: throw new ArgumentException("no such workload: " + arguments[0]);
            }
            return 0;
        }
    }

    public static class Faults
    {
        [MethodImpl(MethodImplOptions.NoInlining)] static int Length(string text) { return text.Length; }
        [MethodImpl(MethodImplOptions.NoInlining)] static int Divide(int a, int b) { return a / b; }

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Catcher()
        {
            try { Clock.Sink += Length(null); } catch (NullReferenceException) { }
            try { Clock.Sink += Divide(1, 0); } catch (DivideByZeroException) { }
        }
    }

    public static class Signatures
    {
        public static void Run(double seconds)
        {
            Type[] parameters = { typeof(List<int>), typeof(IntPtr), typeof(Square), typeof(string), typeof(Dictionary<int, long>.Enumerator) };
            var method = new DynamicMethod("Emitted", typeof(long), parameters, typeof(Signatures));
            ILGenerator code = method.GetILGenerator();
            code.Emit(OpCodes.Ldc_I4, 200000);
            code.Emit(OpCodes.Call, typeof(Clock).GetMethod("Spin"));
            code.Emit(OpCodes.Neg);
            code.Emit(OpCodes.Ret);
            double total = 0;
            Clock.RunFor(seconds, () => {
                method.Invoke(null, new object[] { null, IntPtr.Zero, null, null, new Dictionary<int, long>.Enumerator() });
                Clock.Sink += new Basket<string>.Scale().Weigh("", new long[0], ref total);
            });
        }
    }
}
