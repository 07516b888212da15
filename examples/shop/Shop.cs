// A small service with three problems; docs/requests.md finds each of them.
// `dotnet Shop.dll [SECONDS]` serves on a loopback port, and starts its own customers.
using System.Net;
using System.Runtime.CompilerServices;

if (args is ["customers", string address])
{
    await Customers.Visit(address);
    return;
}

WebApplicationBuilder builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, 0));
WebApplication shop = builder.Build();
shop.MapGet("/cart/{id}", Pages.Cart);
shop.MapGet("/search", Pages.Search);
shop.MapPost("/checkout", Pages.Checkout);
shop.MapGet("/invoice/{id}", Pages.Invoice);
await shop.StartAsync();

using var customers = Customers.Start(shop.Urls.Single());
Console.WriteLine($"process {Environment.ProcessId} serves {shop.Urls.Single()}");
using var closing = new CancellationTokenSource(
    TimeSpan.FromSeconds(args.Length > 0 ? int.Parse(args[0]) : 300));
await shop.WaitForShutdownAsync(closing.Token);

static class Pages
{
    public static async Task<long> Cart(int id)
    {
        await Backend.LoadItems();
        return Prices.Total(id, items: 30);
    }

    public static async Task<long> Search(int page)
    {
        await Backend.LoadItems();
        History.Remember(page);
        return Prices.Total(page, items: 10);
    }

    public static async Task<string> Checkout()
    {
        await Backend.ReserveStock();
        await Backend.ChargeCard();
        return "paid";
    }

    // The second problem: .Result holds a thread of the pool for as long as the ledger takes.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Invoice(int id) => Backend.ReadLedger(id).Result;
}

// The first problem: this is hot, and two endpoints share it.
static class Prices
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Total(int seed, int items)
    {
        long total = 0;
        for (int item = 0; item < items; item++) total += Discount(seed + item, new int[2000]);
        return total;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Discount(long best, int[] rules)
    {
        for (int round = 0; round < 10; round++)
            foreach (int rule in rules) best = (best * 31 + rule + round) % 1000003;
        return best;
    }
}

// The third problem: nothing is ever forgotten.
static class History
{
    static readonly List<long[]> results = [];

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Remember(int page)
    {
        long[] found = new long[4000];
        found[0] = page;
        lock (results) results.Add(found);
    }
}

// Delays stand in for other servers.
static class Backend
{
    public static async Task LoadItems() => await Task.Delay(2);

    public static async Task ReserveStock() => await Task.Delay(20);

    public static async Task ChargeCard() => await Task.Delay(80);

    public static async Task<string> ReadLedger(int id)
    {
        await Task.Delay(200);
        return $"invoice {id}";
    }
}
