// One thread does nothing but collect garbage. Then another keeps the runtime busy without that.
using System;
using System.Diagnostics;
using System.Threading;

static class Collects {
    class Node { public Node Next; }

    static void RunOnThread(string name, Action step) {
        var thread = new Thread(() => {
            for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 400;) step();
        }) { Name = name };
        thread.Start();
        thread.Join();
    }

    static void Main() {
        Node list = null;
        for (int i = 0; i < 300000; i++) list = new Node { Next = list };
        RunOnThread("collects", GC.Collect);
        RunOnThread("interns", () => { for (int i = 0; i < 1000; i++) string.Intern("a text"); });
        GC.KeepAlive(list);
    }
}
