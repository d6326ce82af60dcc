"""Programs that add two numbers. The tests that use them share their builds."""

SHELL_ADDER = "#!/bin/sh\nread a b\necho $((a + b))"
# By the name of each file: the tool that it needs, and its text.
COMPILED_ADDERS = {
    "s.c": (
        "gcc",
        '#include <stdio.h>\nint main() { int a, b; scanf("%d %d", &a, &b); printf("%d\\n", a + b); }',
    ),
    "s.cpp": (
        "g++",
        '#include <cstdio>\nint main() { int& a = *new int, b; std::scanf("%d %d", &a, &b); std::printf("%d\\n", a + b); }',
    ),
    "my solution.java": (
        "javac",
        (
            "// class Decoy\nclass Helper {}\npublic class Main { static class Inner {} public static void"
            " main(String[] x) { var in = new java.util.Scanner(System.in); System.out.println(in.nextInt() +"
            " in.nextInt()); } }"
        ),
    ),
    "my-solution.v2.rs": (
        "rustc",
        (
            "fn main() { let mut s = String::new(); std::io::stdin().read_line(&mut s).unwrap();"
            ' println!("{}", s.split_whitespace().map(|w| w.parse::<i32>().unwrap()).sum::<i32>()); }'
        ),
    ),
}
