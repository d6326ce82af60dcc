stress:
  - random_roads n=1..1000 m=0..2000 high=1..1000000000
groups:
  - name: main
    points: 100
    cases:
      - name: sample
        input: |
          4 4
          1 2 2
          1 3 3
          2 4 4
          4 3 3
        answer: |
          6 2
