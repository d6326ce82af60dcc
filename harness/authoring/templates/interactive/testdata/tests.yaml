format: 1

stress:
  - size most=1..{{max_n}}

exhaustive:
  - size most=1..12

groups:
  - name: samples
    points: 0
    cases:
      - name: sample
        why: a short game
        input: 3
        interaction_file: sample.interaction

  - name: main
    points: 100
    cases:
      - name: one
        why: the first guess must be right
        input: 1
      - name: largest
        why: no guess can be wasted
        input: "{{max_n}}"
      - name: middling
        why: ranges of odd and even length
        generate: size most=500
        seeds: 2
