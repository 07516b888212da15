import java.lang.instrument.Instrumentation;

/** An agent that gives the methods of Shares new records in the JVM, as monitoring agents do. */
public class Redefiner {
    public static void premain(String options, Instrumentation jvm) throws Exception {
        for (int i = 0; i < 3; i++) {
            jvm.retransformClasses(Class.forName("Shares"));
            System.gc();
        }
    }
}
