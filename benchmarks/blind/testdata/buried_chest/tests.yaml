stress:
  - random_mine n=1..500
groups:
  - name: main
    points: 100
    cases:
      - name: sample
        input: |
          6 5
          1 2
          2 3
          2 4
          4 5
          1 6
