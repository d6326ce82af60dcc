format: 1

stress:
  - size most=1..1000

exhaustive:
  - size most=1..12

groups:
  - name: samples
    points: 0
    cases:
      - name: sample
        why: a short game
        input: 3

  - name: main
    points: 100
    cases:
      - name: one
        why: the first guess must be right
        input: 1
      - name: largest
        why: no guess can be wasted
        input: 1000
      - name: middling
        why: ranges of odd and even length
        generate: size most=500
        seeds: 2
