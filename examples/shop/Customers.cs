// The shop's load. It runs in a process of its own, so that it stays out of the shop's profile.
using System.Diagnostics;

static class Customers
{
    public static Process Start(string address) => Process.Start(
        new ProcessStartInfo(
            Environment.ProcessPath, [typeof(Customers).Assembly.Location, "customers", address])
        { RedirectStandardInput = true });

    // They leave when the shop closes, which ends their input.
    public static async Task Visit(string address)
    {
        var direct = new SocketsHttpHandler { UseProxy = false };
        using var client = new HttpClient(direct) { BaseAddress = new Uri(address) };
        await Task.WhenAny(
            Task.Factory.StartNew(Console.In.ReadToEnd, TaskCreationOptions.LongRunning),
            Every(25, number => Task.WhenAll(
                client.GetAsync($"/cart/{number}"), client.GetAsync($"/search?page={number}"))),
            Every(200, _ => client.PostAsync("/checkout", null)),
            Every(4000, _ => Task.WhenAll(
                Enumerable.Range(0, 8 * Environment.ProcessorCount)
                    .Select(id => client.GetAsync($"/invoice/{id}")))));
    }

    static async Task Every(int milliseconds, Func<int, Task> visit)
    {
        using var timer = new PeriodicTimer(TimeSpan.FromMilliseconds(milliseconds));
        for (int number = 0; await timer.WaitForNextTickAsync(); number++) await visit(number);
    }
}
