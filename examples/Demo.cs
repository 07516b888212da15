// A small program to profile: it counts the words of a made-up text and ranks them.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Text;

public static class Demo
{
    static string MakeText(Random random)
    {
        var text = new StringBuilder();
        for (int i = 0; i < 200000; i++)
            text.Append(random.Next(5) == 0 ? ' ' : (char)('a' + random.Next(12)));
        return text.ToString();
    }

    static Dictionary<string, int> CountWords(string text)
    {
        var counts = new Dictionary<string, int>();
        foreach (string word in text.Split(' '))
        {
            int count;
            counts.TryGetValue(word, out count);
            counts[word] = count + 1;
        }
        return counts;
    }

    static int Distance(string a, string b)
    {
        var row = new int[b.Length + 1];
        for (int j = 0; j <= b.Length; j++) row[j] = j;
        foreach (char letter in a)
        {
            int diagonal = row[0]++;
            for (int j = 1; j <= b.Length; j++)
            {
                int replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.Min(replaced, Math.Min(row[j], row[j - 1]) + 1);
            }
        }
        return row[b.Length];
    }

    static string Nearest(IEnumerable<string> words, string wanted)
    {
        var ranked = new List<string>(words);
        ranked.Sort((a, b) => Distance(a, wanted).CompareTo(Distance(b, wanted)));
        return ranked[0];
    }

    public static void Main()
    {
        var random = new Random(1);
        string nearest = "";
        for (var watch = Stopwatch.StartNew(); watch.ElapsedMilliseconds < 2000;)
            nearest = Nearest(CountWords(MakeText(random)).Keys, "jade");
        Console.WriteLine("The word nearest to 'jade' was '" + nearest + "'.");
    }
}
