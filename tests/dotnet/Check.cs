using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading;
using Pixfuse;

/// <summary>Runs each public static method of the classes whose names end in Tests. It needs no
/// package, so the same program runs on every runtime, offline.</summary>
internal static class Check
{
    private sealed class Skipped : Exception
    {
        public Skipped(string reason) : base(reason) { }
    }

    public static void Skip(string reason) => throw new Skipped(reason);

    public static void That(bool holds, string what)
    {
        if (!holds) throw new Exception("expected: " + what);
    }

    public static void Same<T>(IEnumerable<T> actual, params T[] expected) =>
        That(actual.SequenceEqual(expected), $"{Text(expected)}, but got {Text(actual)}");

    public static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error)
        {
            return error;
        }
        throw new Exception("expected: " + typeof(T).Name);
    }

    public static void Refuses(Action action, ErrorCode code, string part)
    {
        PixfuseException error = Throws<PixfuseException>(action);
        That(error.Code == code && error.Message.Contains(part), $"{code} and '{part}', but got {error}");
    }

    /// <summary>Repeats it while another thread collects garbage, until that has done so often.</summary>
    public static void WhileCollecting(Action action)
    {
        var collector = new Thread(() =>
        {
            for (int i = 0; i < 100; ++i)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
                Thread.Sleep(1);
            }
        });
        collector.Start();
        do action(); while (collector.IsAlive);
    }

    private static string Text<T>(IEnumerable<T> items) => string.Join(" ", items.Take(24));

    private static int Main()
    {
        int passed = 0, failed = 0;
        foreach (MethodInfo test in typeof(Check).Assembly.GetTypes().Where(type => type.Name.EndsWith("Tests"))
                     .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static)))
        {
            try
            {
                // Not Invoke: under Wine, once an exception has passed through that, the library's next
                // failure overflows the stack.
                ((Action)test.CreateDelegate(typeof(Action)))();
                ++passed;
            }
            catch (Skipped error)
            {
                Console.WriteLine($"{test.Name}: skipped, since {error.Message}");
            }
            catch (Exception error)
            {
                Console.WriteLine($"{test.Name}: FAILED: {error}");
                ++failed;
            }
        }
        Console.WriteLine($"{passed} passed and {failed} failed, in {IntPtr.Size * 8} bits");
        return failed == 0 && passed > 0 ? 0 : 1;
    }
}
