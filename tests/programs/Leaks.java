// Objects that stay among many of the same type that do not.
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Random;

public class Leaks {
    static final ArrayList<Object> kept = new ArrayList<>();
    static final Random random = new Random(1);
    static volatile Object passing;

    // An array takes 16 to 23 bytes more than its length.
    static byte[] Make() {
        return new byte[481 + random.nextInt(1000)]; // the allocation
    }

    static void Keep() {
        kept.add(Make());
    }

    static void Drop() {
        passing = Make();
    }

    static void Leak(int megabytes, int dropsForEach) {
        for (int i = 0; i < megabytes * 1000; i++) {
            Keep();
            for (int drops = 0; drops < dropsForEach; drops++)
                Drop();
        }
    }

    static void Do(String step) {
        String[] words = step.split(":");
        switch (words[0]) {
            case "leak" -> Leak(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
            case "clear" -> kept.clear();
            case "collect" -> System.gc();
            default -> throw new IllegalArgumentException(step);
        }
    }

    // Steps come as arguments, or else one on each line of the input.
    public static void main(String[] steps) throws IOException {
        for (String step : steps)
            Do(step);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; steps.length == 0 && (line = input.readLine()) != null;) {
            Do(line);
            System.out.println("done");
        }
    }
}
