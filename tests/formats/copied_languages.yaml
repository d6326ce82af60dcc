format: 1

# Seconds and megabytes. A problem may override any of them.
limits:
  time: 1
  memory: 256
  output: 64
  jury_time: 10

languages:
  python3:
    extensions: [.py, .py3]
    build: >-
      {python} -S -I -c "import sys; sys.tracebacklimit = 0;
      [compile(open(path, 'rb').read(), path, 'exec') for path in sys.argv[1:]]" {sources}
    run: "{python} {main}"
    flush: print(..., flush=True) or sys.stdout.flush() in Python
    out_of_memory: MemoryError
  python2:  # also for a .py file whose #! line says python2
    extensions: [.py2]
    build: python2 -c "import sys; [compile(open(path, 'U').read(), path, 'exec') for path in sys.argv[1:]]" {sources}
    run: python2 {main}
    version: python2 --version
  c:
    extensions: [.c]
    build: gcc -O2 -std=gnu11 -pthread -o {out}/program {sources} -lm
    run: "{out}/program"
    version: gcc --version
    flush: fflush(stdout) in C
  cpp:
    extensions: [.cpp, .cc, .cxx, .c++, .C]
    build: g++ -O2 -std=gnu++20 -pthread -o {out}/program {sources}
    run: "{out}/program"
    version: g++ --version
    flush: std::cout << std::flush or fflush(stdout) in C++
    out_of_memory: std::bad_alloc
  java:
    extensions: [.java]
    build: javac -encoding UTF-8 -d {out} {sources}
    # A small young generation leaves nearly all of the heap for one large array.
    run: >-
      java -XX:+UseSerialGC -XX:-UsePerfData -Xms32m -Xmn24m -Xmx{memory_mb}m
      -Xss{stack_mb}m -Dfile.encoding=UTF-8 -cp {out} {class}
    version: javac -version
    flush: System.out.flush(), or flush() on the writer, in Java
    out_of_memory: java.lang.OutOfMemoryError
    # Left alone, a JVM sizes its heap by the machine, and lets garbage grow past the memory limit.
    command_env:
      - JAVA_TOOL_OPTIONS=-XX:MaxRAM={memory_mb}m -XX:MaxRAMPercentage=100 -XX:MinRAMPercentage=100 -XX:MaxNewSize=24m
  rust:
    extensions: [.rs]
    build: rustc -O --edition 2021 --crate-name program -o {out}/program {main}
    run: "{out}/program"
    version: rustc --version
    flush: flush() on stdout or its BufWriter in Rust
    out_of_memory: memory allocation of
  javascript:
    extensions: [.js, .mjs, .cjs]
    build: node --check {main}
    run: node --stack-size={stack_kb} --max-old-space-size={memory_mb} {main}
    version: node --version
    flush: fs.writeSync(1, text) in JavaScript
    out_of_memory: JavaScript heap out of memory
