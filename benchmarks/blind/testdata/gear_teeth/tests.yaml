stress:
  - random_gear n=1..1000
groups:
  - name: main
    points: 100
    cases:
      - name: sample
        input: |
          20 12
