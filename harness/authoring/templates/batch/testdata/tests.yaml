format: 1

stress:
  - values n=1..{{max_n}} high=-1|1000

groups:
  - name: samples
    points: 0
    cases:
      - name: sample
        why: the best run includes a negative value
        input: |
          4
          3 -1 4 -9
        answer: 6

  - name: main
    points: 100
    cases:
      - name: largest
        why: the most values
        generate: values n={{max_n}}
        seeds: 3
      - name: all-negative
        why: the empty run is not allowed
        generate: values n=5 high=-1
        seeds: 2
      - name: one-value
        why: the fewest values
        input: |
          1
          -1000
