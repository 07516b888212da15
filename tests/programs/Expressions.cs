// Runs a compiled expression, as ASP.NET Core does for a handler. No method of its parameters' types has run.
using System;
using System.Linq.Expressions;
using System.Threading;

class Order { }

static class Expressions {
    static volatile bool done;

    static void Main() {
        var count = Expression.Parameter(typeof(int));
        var end = Expression.Label();
        var isOver = Expression.Equal(Expression.PreDecrementAssign(count), Expression.Constant(0));
        var loop = Expression.Loop(Expression.IfThen(isOver, Expression.Break(end)), end);
        var handler = Expression.Lambda<Action<Order, int>>(loop, Expression.Parameter(typeof(Order)), count).Compile();
        var worker = new Thread(() => { while (!done) handler(null, 1000000); });
        worker.Start();
        Console.WriteLine("ready");
        Console.In.ReadLine();
        done = true;
        worker.Join();
        Console.WriteLine("done");
    }
}
