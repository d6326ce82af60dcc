stress:
  - random_bags n=1..1000 high=0..1000000000
groups:
  - name: main
    points: 100
    cases:
      - name: sample
        input: |
          7 12
          40 55 3 12 20 26 31
