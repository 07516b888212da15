// Fixed work in the class library. With the argument `one` or `all`, it repeats that many of its
// chores along the way, so that it uses a tenth more CPU time.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.RegularExpressions;

static class Chores
{
    [DllImport("libc")]
    static extern long clock();

    static string Format()
    {
        var text = new StringBuilder();
        for (int i = 0; i < 500; i++)
            text.AppendFormat("item{0} {1:F2} ", i * 7919 % 997, i / 7.0);
        return text.ToString();
    }

    static void Count(string text)
    {
        var counts = new Dictionary<string, int>();
        foreach (string word in text.Split(' '))
            counts[word] = counts.TryGetValue(word, out int count) ? count + 1 : 1;
    }

    static void Sort(string text) => Array.Sort(text.Split(' '), StringComparer.Ordinal);

    static void Search(string text) => Regex.Replace(text, @"item(\d+)", "$1");

    static void AllChores()
    {
        string text = Format();
        Count(text);
        Sort(text);
        Search(text);
    }

    static void Main(string[] arguments)
    {
        long added = 0, began;
        for (int round = 0; round < 700; round++)
        {
            AllChores();
            while (11 * added < (began = clock()) && arguments[0] != "none")
            {
                if (arguments[0] == "one")
                    Format();
                else
                    AllChores();
                added += clock() - began;
            }
        }
    }
}
