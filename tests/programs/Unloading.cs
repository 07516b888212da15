// Makes and discards assemblies and dynamic methods on four threads, until a line is read.
using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Threading;

public struct Cargo
{
    public int Weight;

    public static int Load(int count)
    {
        var list = new List<Cargo>();
        while (list.Count < count)
            list.Add(new Cargo { Weight = 1 });
        return list.Count;
    }
}

static class Unloading
{
    static volatile bool stop;

    static void Check(object result, int expected)
    {
        if ((int)result != expected)
            Environment.FailFast("wrong result");
    }

    // It counts its first argument down, and returns 7.
    static void EmitLoop(ILGenerator il)
    {
        Label top = il.DefineLabel();
        il.MarkLabel(top);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Sub);
        il.Emit(OpCodes.Dup);
        il.Emit(OpCodes.Starg_S, (byte)0);
        il.Emit(OpCodes.Brtrue, top);
        il.Emit(OpCodes.Ldc_I4_7);
        il.Emit(OpCodes.Ret);
    }

    static Func<int, T, int> Compile<T>(string name)
    {
        var method = new DynamicMethod(name, typeof(int), new[] { typeof(int), typeof(T) });
        EmitLoop(method.GetILGenerator());
        return (Func<int, T, int>)method.CreateDelegate(typeof(Func<int, T, int>));
    }

    static void RunDynamicMethod()
    {
        Check(Compile<string>("Of" + Thread.CurrentThread.Name)(300000, null), 7);
    }

    static void RunEmittedAssembly()
    {
        var name = new AssemblyName("emitted");
        TypeBuilder builder = AssemblyBuilder.DefineDynamicAssembly(name, AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule("emitted").DefineType("Emitted", TypeAttributes.Public);
        EmitLoop(builder.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, typeof(int),
            new[] { typeof(int) }).GetILGenerator());
        Type type = builder.CreateType();
        Check(type.GetMethod("Run").Invoke(null, new object[] { 1000 }), 7);
        var taking = new DynamicMethod("Taking", typeof(int), new[] { typeof(int), type });
        EmitLoop(taking.GetILGenerator());
        Check(taking.Invoke(null, new object[] { 1000, null }), 7);
    }

    // By reflection, because this is compiled against Mono's libraries.
    static void RunLoadedAssembly()
    {
        Type type = Type.GetType("System.Runtime.Loader.AssemblyLoadContext");
        object context = Activator.CreateInstance(type, "passing", true);
        using (Stream file = File.OpenRead(typeof(Cargo).Assembly.Location))
        {
            var copy = (Assembly)type.GetMethod("LoadFromStream", new[] { typeof(Stream) })
                .Invoke(context, new object[] { file });
            Check(copy.GetType("Cargo").GetMethod("Load").Invoke(null, new object[] { 100 }), 100);
        }
        type.GetMethod("Unload").Invoke(context, null);
    }

    static Thread Repeat(string name, int pause, Action work)
    {
        var thread = new Thread(() =>
        {
            for (; !stop; Thread.Sleep(pause))
                work();
        }) { Name = name };
        thread.Start();
        return thread;
    }

    class Blocker
    {
        ~Blocker()
        {
            Console.WriteLine("ready");
            while (!stop)
                Thread.Sleep(10);
        }
    }

    static void Main(string[] arguments)
    {
        Func<int, Version, int> lasting = Compile<Version>("Lasting");
        Check(lasting(1, new Version(1, 0)), 7);
        bool blocks = arguments[0] == "block-finalizers";
        Thread[] threads =
        {
            Repeat("First", 3, RunDynamicMethod),
            Repeat("Second", 3, RunDynamicMethod),
            Repeat("lasting", 10, () => Check(lasting(1000000, null), 7)),
            Repeat("assemblies", 10, () =>
            {
                RunEmittedAssembly();
                RunLoadedAssembly();
                GC.Collect();
            }),
        };
        if (blocks)
            new Thread(() => new Blocker()).Start();
        else
            Console.WriteLine("ready");
        Console.ReadLine();
        stop = true;
        foreach (Thread thread in threads)
            thread.Join();
        Console.WriteLine("done");
    }
}
