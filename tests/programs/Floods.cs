// Floods SCENARIO: more events than can be logged, in known numbers; and waits for newer locks.
using System;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Threading;

class CommonException : Exception { }
class RareException : Exception { }
class SingleException : Exception { }

class Ticks : EventSource
{
    public void Tick(int number) { WriteEvent(1, number); }
    public void Tock(int number) { WriteEvent(2, number); }
}

static class Floods
{
    static void Throw(Exception exception) { try { throw exception; } catch (Exception) { } }

    [MethodImpl(MethodImplOptions.NoInlining)] static int Often() { Throw(new CommonException()); return 0; }
    [MethodImpl(MethodImplOptions.NoInlining)] static int Seldom() { Throw(new CommonException()); return 0; }

    // The two places that throw the common one take turns, which a fixed stride would fall for.
    static void Exceptions()
    {
        for (int i = 0; i < 120000; i++)
        {
            if (i % 4 == 0) Seldom(); else Often();
            if (i % 100 == 0) Throw(new RareException());
            if (i == 100000) Throw(new SingleException());
        }
    }

    static void Source()
    {
        var ticks = new Ticks();
        for (int i = 0; i < 200000; i++)
            if (i % 100 == 0) ticks.Tock(i); else ticks.Tick(i);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Wait(Action enter, Action exit) { enter(); exit(); }

    static void Contend(Action enter, Action exit)
    {
        enter();
        var waiter = new Thread(() => Wait(enter, exit));
        waiter.Start();
        while (waiter.ThreadState != ThreadState.WaitSleepJoin)
            Thread.Sleep(1);
        Thread.Sleep(100);
        exit();
        waiter.Join();
    }

    // By reflection, because Mono's libraries lack the type.
    static void NewLock()
    {
        object gate = Activator.CreateInstance(Type.GetType("System.Threading.Lock"));
        Contend((Action)Delegate.CreateDelegate(typeof(Action), gate, "Enter"),
            (Action)Delegate.CreateDelegate(typeof(Action), gate, "Exit"));
    }

    static void OldLock()
    {
        object gate = new object();
        Contend(() => Monitor.Enter(gate), () => Monitor.Exit(gate));
    }

    static void Main(string[] arguments)
    {
        switch (arguments[0])
        {
        case "exceptions": Exceptions(); break;
        case "source": Source(); break;
        case "lock": NewLock(); break;
        case "monitor": OldLock(); break;
        }
    }
}
