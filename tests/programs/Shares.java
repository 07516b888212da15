import java.util.function.LongUnaryOperator;

/** Workloads for the JVM's tests: java Shares NAME[,NAME...] MILLISECONDS_OF_CPU. */
public class Shares {
    static long sink;

    static long mix(long x) {
        return (x ^ x >>> 29) * 0x9e3779b97f4a7c15L / (x | 1) + 7; // the line of mix
    }

    static long spin(long x, int rounds) {
        for (int i = 0; i < rounds; i++) {
            x = mix(x + i); // calls mix
        }
        return x;
    }

    static long six(long x) {
        return spin(x, 6000); // six calls spin
    }

    static long three(long x) {
        return spin(x, 3000);
    }

    static long one(long x) {
        return spin(x, 1000);
    }

    static long shares(long x) {
        return one(three(six(x)));
    }

    /** The tests keep `interpreted` from being compiled, so the two kinds of frame alternate. */
    static long compiled(long x, int depth) {
        return depth == 0 ? spin(x, 10) : interpreted(x, depth - 1) + 1;
    }

    static long interpreted(long x, int depth) {
        long a = x + 1, b = x + 2, c = x + 3;
        return compiled(a ^ b ^ c, depth) + 1;
    }

    static long alternate(long x) {
        for (int i = 0; i < 100; i++) {
            x = compiled(x, 3);
        }
        return x;
    }

    static long calledBack(long x) {
        return spin(x, 20000) + 1;
    }

    /** The JVM's native code calls the walker's function. */
    static long callback(long x) {
        return StackWalker.getInstance().walk(frames -> calledBack(x));
    }

    static long bottom(long x) {
        return spin(x, 20000) + 1;
    }

    static long descend(long x, int depth) {
        return (depth == 1 ? bottom(x) : descend(x, depth - 1)) ^ depth;
    }

    static long deep(long x) {
        return descend(x, 600) + 1;
    }

    static long 名前𝒳(long x, String[][] words, java.util.Map.Entry<?, ?> entry) {
        return spin(x, 1000);
    }

    public static class Plugin implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 100; i++) {
                x = x * 31 + i;
            }
            return x;
        }
    }

    static long unload(long x) {
        var home = Shares.class.getProtectionDomain().getCodeSource().getLocation();
        try (var loader = new java.net.URLClassLoader(new java.net.URL[] {home}, null)) {
            Object plugin = loader.loadClass("Shares$Plugin").getConstructor().newInstance();
            for (int i = 0; i < 2000; i++) {
                x = ((LongUnaryOperator) plugin).applyAsLong(x);
            }
        } catch (Exception failure) {
            throw new RuntimeException(failure);
        }
        System.gc();
        return x;
    }

    static void run(LongUnaryOperator work, long milliseconds) {
        var threads = java.lang.management.ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + milliseconds * 1000000;
        while (threads.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 20; i++) {
                sink = work.applyAsLong(sink);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (String name : arguments[0].split(",")) {
            play(name, Long.parseLong(arguments[1]));
        }
        System.out.println("done");
    }

    static void play(String name, long amount) throws Exception {
        switch (name) {
            case "callback" -> run(Shares::callback, amount / 5);
            case "deep" -> run(Shares::deep, amount / 5);
            case "shares" -> run(Shares::shares, amount);
            case "alternate" -> run(Shares::alternate, amount);
            case "names" -> run(x -> 名前𝒳(x, null, null), amount);
            case "unload" -> {
                for (int i = 0; i < amount; i++) {
                    sink = unload(sink);
                }
            }
            case "serve" -> {
                run(Shares::shares, amount);
                System.out.println("ready");
                while (System.in.available() == 0) {
                    run(Shares::shares, 20);
                }
            }
            default -> throw new IllegalArgumentException(name);
        }
    }
}
