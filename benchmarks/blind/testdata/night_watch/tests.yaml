stress:
  - random_shifts n=1..2000 m=1..100000
groups:
  - name: main
    points: 100
    cases:
      - name: sample
        input: |
          3 10
          4 10
          1 5
          2 4
        answer: |
          2
