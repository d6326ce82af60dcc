stress:
  - random_price n=1..2000
groups:
  - name: main
    points: 100
    cases:
      - name: sample
        input: |
          6 3
          719284
        answer: |
          124
