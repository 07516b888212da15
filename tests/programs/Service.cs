// A service whose answers are known. It prints its address, and ends with its input.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Net.Http;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Mvc;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

[ApiController, Route("api/[controller]")]
public class OrdersController : ControllerBase
{
    [HttpGet("{customer}/lines/{line}")]
    public async Task<string> Line(string customer, int line)
    {
        await Task.Yield();
        return "line";
    }

    [HttpPost("{customer}"), Consumes("text/plain")]
    public string Add(string customer) => "added";
}

#if GRPC
[Grpc.Core.BindServiceMethod(typeof(Greeter), nameof(Bind))]
public class Greeter
{
    public virtual async Task<byte[]> SayHello(byte[] name, Grpc.Core.ServerCallContext context)
    {
        await Task.Delay(20);
        return name;
    }

    public virtual async Task<byte[]> Refuse(byte[] name, Grpc.Core.ServerCallContext context)
    {
        await Task.Yield();
        throw new Grpc.Core.RpcException(new(Grpc.Core.StatusCode.Unavailable, "not now"));
    }

    public static void Bind(Grpc.Core.ServiceBinderBase binder, Greeter service)
    {
        var bytes = Grpc.Core.Marshallers.Create(message => message, message => message);
        foreach (string name in new[] { nameof(SayHello), nameof(Refuse) })
            binder.AddMethod(new Grpc.Core.Method<byte[], byte[]>(
                                 Grpc.Core.MethodType.Unary, "greet.Greeter", name, bytes, bytes),
                             (Grpc.Core.UnaryServerMethod<byte[], byte[]>)null);
    }
}
#endif

// All that a program can see of its own diagnostics.
class Witness : IObserver<KeyValuePair<string, object>>
{
    readonly SortedSet<string> heard = new();

    // As OpenTelemetry does.
    public void Trace(DiagnosticListener listener)
    {
        listener.Subscribe(this, name => name.Contains("HttpRequestIn"));
        ActivitySource.AddActivityListener(new() {
            ShouldListenTo =
                _ => true,
            Sample = (ref ActivityCreationOptions<ActivityContext> _) =>
                ActivitySamplingResult.AllDataAndRecorded
        });
    }

    public void OnNext(KeyValuePair<string, object> written)
    {
        lock (heard)
            heard.Add(written.Key.Split('.').Last());
    }

    public void OnError(Exception error) {}
    public void OnCompleted() {}

    static async Task Throw(Task first)
    {
        await first;
        throw new InvalidOperationException();
    }

    static async Task<string[]> Frames(Task first)
    {
        await first;
        return new StackTrace()
            .GetFrames()
            .Select(frame => frame.GetMethod()?.DeclaringType?.FullName?.Split('[')[0])
            .ToArray();
    }

    public async Task<object> Look(HttpContext context, DiagnosticListener listener,
                                   HttpClient client)
    {
        await Task.Yield();
        TaskCompletionSource first = new(), second = new();
        int firstId = new TaskCompletionSource().Task.Id;
        Task<string[]> frames = Frames(first.Task);
        Task thrown = Throw(second.Task);
        first.SetResult();
        second.SetResult();
        bool skipsIds = new TaskCompletionSource().Task.Id != firstId + 1;
        string sent = await client.GetStringAsync($"http://{context.Request.Host}/headers");
        Activity now = Activity.Current;
        string[] events;
        lock (heard) {
            events = heard.ToArray();
            heard.Clear();
        }
        return new {
            activity = $"{now?.OperationName} {now?.Recorded} {now?.Parent} {now?.Tags.Count()}",
            activityId = EventSource.CurrentThreadActivityId,
            currentTask = Task.CurrentId,
            exception = thrown.Exception.InnerException.StackTrace,
            sent,
            skipsIds,
            frames = frames.Result,
            listens = listener.IsEnabled(),
            events,
            sources = EventSource.GetSources().Where(one => one.IsEnabled()).Select(one => one.Name)
        };
    }
}

static class Service
{
    static readonly object padlock = new();
    static TaskCompletionSource gate = new(TaskCreationOptions.RunContinuationsAsynchronously);
    static readonly HttpClient client = new(new SocketsHttpHandler { UseProxy = false });
    static int atGate;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static long Crunch(int rounds)
    {
        long value = 1;
        for (int i = 0; i < rounds; i++)
            value = (value ^ value >> 7) * 6364136223846793005 + i;
        return value;
    }

    static async Task<long> Price(int rounds)
    {
        await Task.Yield();
        return Crunch(rounds);
    }

    static async Task<long> Checkout(int rounds) => await Price(rounds);
    static async Task Database() => await Task.Delay(80);
    static async ValueTask Cache() => await Task.Delay(20);

    static async Task<string> Slow()
    {
        await Database();
        await Cache();
        return "slow";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Blocking() => Slow().Result;

    static void Locking()
    {
        lock (padlock)
            Thread.Sleep(30);
    }

    // Nobody passes until that many are in flight.
    static async Task<string> Gate(int count)
    {
        Task opened = gate.Task;
        if (Interlocked.Increment(ref atGate) == count) {
            atGate = 0;
            Interlocked.Exchange(ref gate, new(TaskCreationOptions.RunContinuationsAsynchronously))
                .SetResult();
        }
        await opened;
        if (count == 2)
            Crunch(20_000_000);
        return "passed";
    }

    // Nothing but events.
    static async Task Chatter(int times)
    {
        for (int i = 0; i < times; i++)
            await Task.Yield();
    }

    static async Task<string> Seen()
    {
        await Task.Yield();
        return $"{Activity.Current?.TraceId} {Activity.Current?.SpanId} " +
               $"{Activity.Current?.Recorded} {EventSource.CurrentThreadActivityId}";
    }

    // To its own port for HTTP/2. A POST is a gRPC call with an empty message.
    static async Task<int> Relay(string address, string method, string path)
    {
        var request = new HttpRequestMessage(new HttpMethod(method), $"{address}/{path}") {
            Version = new(2, 0), VersionPolicy = HttpVersionPolicy.RequestVersionExact
        };
        if (method == "POST")
            request.Content = new ByteArrayContent(new byte[5]) {
                Headers = { ContentType = new("application/grpc") }
            };
        return (int)(await client.SendAsync(request)).StatusCode;
    }

    static void Main(string[] arguments)
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        if (arguments.Contains("logging")) // which makes an Activity for each request
            builder.Logging.AddFilter(level => level >= LogLevel.Critical).AddConsole();
        builder.WebHost.ConfigureKestrel(kestrel => {
            kestrel.Listen(System.Net.IPAddress.Loopback, 0);
            kestrel.Listen(System.Net.IPAddress.Loopback, 0,
                           port => port.Protocols = HttpProtocols.Http2);
        });
        builder.Services.AddControllers().AddApplicationPart(typeof(Service).Assembly);
#if GRPC
        builder.Services.AddGrpc();
#endif
        var app = builder.Build();
        app.UsePathBase("/base");
        app.UseRouting();
        app.MapControllers();
#if GRPC
        app.MapGrpcService<Greeter>();
#endif
        app.MapGet("/quote/{id}", (string id) => Checkout(3_000_000));
        app.MapGet("/cart/{id:int}", (int id) => Checkout(1_000_000));
        app.MapGet("/work/{rounds}", (int rounds) => Price(rounds));
        app.MapGet("/chatter/{times}", Chatter);
        app.MapGet("/slow", Slow);
        app.MapGet("/blocking", Blocking);
        app.MapGet("/locking", Locking);
        app.MapGet("/gate/{count}", Gate);
        app.MapGet("/waiting", () => atGate);
        app.MapGet("/seen", Seen);
        var listener = app.Services.GetService<DiagnosticListener>();
        var witness = new Witness();
        if (arguments.Contains("tracing"))
            witness.Trace(listener);
        app.MapGet("/visible/{unused}", (HttpContext context, int unused) => witness.Look(context, listener, client));
        app.MapGet("/headers", (HttpRequest request) => string.Join(' ', request.Headers.Keys));
        app.MapGet("/collect", () => GC.Collect());
        app.MapGet("/throw", string () => throw new InvalidOperationException());
        app.MapGet("/files/{name}.{type}/{**rest}", () => "file");
        app.MapGet("/relay/{method}/{**path}",
                   (string method, string path) => Relay(app.Urls.Last(), method, path));
        app.Start();
        Console.WriteLine(app.Urls.First());
        Console.In.ReadToEnd();
        Environment.Exit(0);
    }
}
