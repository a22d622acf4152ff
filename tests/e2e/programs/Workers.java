import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** Makes garbage in several threads, and takes the faults that the JVM turns into exceptions. */
public class Workers {
    static int checksum(int seed) {
        Map<Integer, String> names = new HashMap<>();
        int sum = 0;
        for (int n = 0; n < 300000; n++) {
            names.put(n % 5000, n % 9973 == 0 ? null : "item-" + n * seed);
            try {
                sum += names.get(n % 5000).length();
            } catch (NullPointerException absent) {
                sum++;
            }
        }
        return sum;
    }

    public static void main(String[] arguments) {
        System.out.println(IntStream.range(0, 4).parallel().map(Workers::checksum).sum());
        System.gc();
    }
}
