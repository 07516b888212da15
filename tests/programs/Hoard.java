// Keeps replacing objects that live long enough for the collector to copy them.
public class Hoard {
    static final Object[] kept = new Object[300000];

    static void hoard(int round) {
        for (int i = 0; i < 5000; i++)
            kept[(int) ((round * 5000L + i) * 7919 % kept.length)] = new int[16];
    }

    public static void main(String[] arguments) {
        for (int round = 0; round < 400; round++) hoard(round);
    }
}
