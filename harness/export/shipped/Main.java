/** The package format starts a Java submission at Main, so this hands over to the jury's class. */
public class Main {
    public static void main(String[] arguments) throws Throwable {
        {{entry}}.main(arguments);
    }
}
