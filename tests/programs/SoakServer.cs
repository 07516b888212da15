// An ASP.NET Core server for `make soak`, on a loopback port that the kernel chooses. It prints its
// address, and runs until its standard input is closed.
using System;
using System.Linq;
using System.Linq.Expressions;
using System.Net;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Logging;

public record Order(int Id, string Item, long Price);

public static class Orders
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Price(int id)
    {
        long price = id;
        for (int i = 0; i < 500; i++) price = (price * 31 + i) % 1000003;
        return price;
    }

    public static async Task<Order[]> List(int count)
    {
        await Task.Yield();
        return Enumerable.Range(0, count).Select(id => new Order(id, "item " + id, Price(id)))
            .OrderBy(order => order.Price).ToArray();
    }

    // Code keeps coming and going while the profiler attaches.
    public static async Task CompileRules()
    {
        for (int number = 0; ; number++)
        {
            int result = Expression.Lambda<Func<int>>(Expression.Constant(number)).Compile()();
            if (result != number) Environment.FailFast("a compiled rule gave a wrong result");
            await Task.Delay(20);
        }
    }
}

public static class SoakServer
{
    public static async Task Main()
    {
        WebApplicationBuilder builder = WebApplication.CreateBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, 0));
        WebApplication application = builder.Build();
        application.MapGet("/orders/{count}", Orders.List);
        await application.StartAsync();
        _ = Orders.CompileRules();
        Console.WriteLine(application.Urls.Single());
        await Task.Run(Console.In.ReadToEnd);
        await application.StopAsync();
        Console.WriteLine("done");
    }
}
