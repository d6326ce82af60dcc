# The lines of an input are explained in statement.md.
format: 1

stress:
  - mix requests=0..100
  - mix requests=1..100 only=ambiguous
  - orders part=1..15
  - cells order=random|123456|654321
  - sweep

exhaustive:
  - sweep

groups:
  - name: samples
    points: 0
    cases:
      - name: sample-rows
        why: one action on rows
        input: |
          rows 2 3 1 4 5 6 edits 1 1 1 0 0 0
        interaction: |
          >ABAABB
          >BBABAA
          >AABBBA
          >BABAAB
          >ABBBAB
          >BAAABA
          <Request
          <ABABAA
          <BABBBA
          <BBAABB
          <BABAAB
          <ABBBAB
          <BAAABA
          >1
          >2 3 1 4 5 6
          <Accepted
      - name: sample-columns
        why: one action on columns, then a random one of each type
        input: |
          columns 6 1 2 3 4 5 edits 0 2 2 2 2 0
          random 2

  - name: basics
    points: 30
    validator_args: exact random unedited one_edit all_edited stripe in_place repeat recall swapped clustered
    cases:
      - name: no-requests
        why: Accepted comes straight after H
        input: |
          random 0
      - name: one-column-request
        why: the first and only request is on columns
        input: |
          all_edited 1 columns
      - name: ninety-nine
        why: one request short of the most
        input: |
          random 99
      - name: exactly-100
        why: the most requests, so a fixed loop or array must also leave room for Accepted
        input: |
          seed 100
          random 100
      - name: rows-only
        why: a long run of one type
        input: |
          seed 1
          random 100 rows
      - name: columns-only
        why: a long run of the other type
        input: |
          seed 2
          random 100 columns
      - name: no-edits
        why: lines may move without any edit
        input: |
          unedited 100
      - name: one-edit
        why: most lines match exactly and one does not
        input: |
          one_edit 100
      - name: edit-in-every-line
        why: no line matches exactly
        input: |
          all_edited 100
      - name: stripes
        why: the edits invert one whole crossing line
        input: |
          stripe 100
      - name: clustered-edits
        why: the edits fall in two or three crossing lines, as in 3 and 3, or 5 and 1
        input: |
          clustered 100
      - name: nothing-moved
        why: edits without any reordering
        input: |
          in_place 100
      - name: repeats
        why: the same request twice running, and old ones again
        input: |
          random 3
          repeat 3
          unedited 1 columns
          repeat 2
          random 20
          recall 40
      - name: swaps
        why: the lines of the last request in another order, which a memo of sorted or summed lines takes for the same
        input: |
          all_edited 1 rows
          swapped 30
          all_edited 1 columns
          swapped 30
      - name: last-order
        why: the last permutation that an enumeration reaches, and its neighbours
        input: |
          rows 6 5 4 3 2 1
          columns 6 5 4 3 2 1
          rows 6 5 4 3 2 1 edits 1 1 6 6 1 6
          columns 6 5 4 3 2 1 edits 6 6 1 1 6 1
          rows 1 2 3 4 6 5 edits 6 6 6 6 6 6
          columns 2 1 3 4 5 6 edits 1 1 1 1 1 1
      - name: each-cell-moved
        why: each cell is flipped alone, under random orders
        generate: cells order=random

  - name: orders
    points: 10
    validator_args: exact
    cases:
      - name: orders-1
        why: part 1 of a sweep of all 720 orders of each type
        generate: orders part=1
      - name: orders-2
        why: part 2 of a sweep of all 720 orders of each type
        generate: orders part=2
      - name: orders-3
        why: part 3 of a sweep of all 720 orders of each type
        generate: orders part=3
      - name: orders-4
        why: part 4 of a sweep of all 720 orders of each type
        generate: orders part=4
      - name: orders-5
        why: part 5 of a sweep of all 720 orders of each type
        generate: orders part=5
      - name: orders-6
        why: part 6 of a sweep of all 720 orders of each type
        generate: orders part=6
      - name: orders-7
        why: part 7 of a sweep of all 720 orders of each type
        generate: orders part=7
      - name: orders-8
        why: part 8 of a sweep of all 720 orders of each type
        generate: orders part=8
      - name: orders-9
        why: part 9 of a sweep of all 720 orders of each type
        generate: orders part=9
      - name: orders-10
        why: part 10 of a sweep of all 720 orders of each type
        generate: orders part=10
      - name: orders-11
        why: part 11 of a sweep of all 720 orders of each type
        generate: orders part=11
      - name: orders-12
        why: part 12 of a sweep of all 720 orders of each type
        generate: orders part=12
      - name: orders-13
        why: part 13 of a sweep of all 720 orders of each type
        generate: orders part=13
      - name: orders-14
        why: part 14 of a sweep of all 720 orders of each type
        generate: orders part=14
      - name: orders-15
        why: part 15 of a sweep of all 720 orders of each type
        generate: orders part=15

  - name: distance
    points: 20
    validator_args: close decoy nearly_ambiguous tilted one_way extreme
    cases:
      - name: close-rows
        why: two rows within distance 2 can be made equal
        input: |
          close 50 rows
      - name: close-columns
        why: the columns need distance 3 as much as the rows do
        input: |
          close 50 columns
      - name: decoys
        why: each crossing line is near a line of H, but they are no permutation
        input: |
          decoy 40
      - name: nearly-ambiguous
        why: the other type fails by one cell, so a loose test takes it to fit
        input: |
          nearly_ambiguous 60
      - name: tilted
        why: each crossing line becomes all A and all B, so its count of B moves as far as it can, and so does that of T
        input: |
          tilted 72
          one_way 24
      - name: extremes
        why: T is as near to H and as far as it can be, and the other type misses by as little and as much
        input: |
          extreme 32

  - name: ambiguity
    points: 40
    cases:
      - name: equal-orders
        why: the rows and the columns have the same order, and it is not the identity
        input: |
          ambiguous_alike 40
      - name: exact-one-way
        why: an exact match of one type does not rule out the other
        input: |
          ambiguous_unedited 30
      - name: ambiguous-first
        why: the first request is ambiguous, before any state has been set
        input: |
          ambiguous_moved 1
          random 10
      - name: ambiguous-in-place
        why: both types fit, with 0 to 6 edits and nothing moved
        input: |
          ambiguous_in_place 100
      - name: unchanged
        why: T equals H, which fits both types
        input: |
          rows 1 2 3 4 5 6
      - name: diagonals
        why: six edits that share no row or column fit both types
        input: |
          rows 1 2 3 4 5 6 edits 1 2 3 4 5 6
          columns 1 2 3 4 5 6 edits 6 5 4 3 2 1
      - name: each-cell-in-place
        why: any single flip fits both types
        generate: cells
      - name: ambiguous
        why: both types fit, and the two orders differ
        input: |
          ambiguous 100
      - name: both-moved
        why: both orders are far from the identity, so neither may be assumed, inverted or swapped
        input: |
          ambiguous_moved 60
      - name: uneven-edits
        why: the type with fewer edits is not the only one
        input: |
          ambiguous_uneven 40
      - name: all-edits-both-ways
        why: both types fit with hardly an exact line in either
        input: |
          ambiguous_full 40
      - name: inverse-orders
        why: the order of the columns undoes that of the rows
        input: |
          ambiguous_inverse 30
      - name: barely-moved
        why: both types fit, and one of them only swaps two lines
        input: |
          ambiguous_swap 40
      - name: twelve-apart
        why: both types fit, although H by rows and H by columns differ in twelve cells
        input: |
          ambiguous_apart 16
      - name: crowded-edits
        why: up to six edits in one crossing line do not rule out the other type, and neither does a single edit
        input: |
          ambiguous_crowded 60
      - name: ambiguous-ends
        why: both types fit, with the orders that an enumeration reaches last and first
        input: |
          ambiguous_ends 24
      - name: ambiguous-extremes
        why: both types fit, although T is far from H, near to its transpose, or symmetric
        input: |
          ambiguous_extreme 8
      - name: landmarks
        why: each order that invites a special case, with each such pattern of edits, by rows and then by columns
        generate: landmarks
      - name: twins
        why: one cell changes the reply, so a memo needs all 36 of them
        input: |
          twins 100
      - name: ambiguous-last
        why: after 99 requests on rows, the hundredth must be answered with 0
        input: |
          seed 3
          all_edited 99 rows
          ambiguous_moved 1
      - name: ambiguous-last-columns
        why: the same, after 99 requests on columns
        input: |
          all_edited 99 columns
          ambiguous_moved 1 columns
      - name: after-ambiguous
        why: a flag or an order left over from a reply of 0 spoils the next
        input: |
          ambiguous_moved 1
          random 1 rows
          ambiguous_moved 1 columns
          random 1 columns
          ambiguous 1
          repeat 2
          unedited 2
      - name: ambiguous-after-one-type
        why: a program that has settled on one type must still try the other
        input: |
          seed 4
          random 45 rows
          ambiguous_moved 2
          random 45 columns
          ambiguous_moved 2
      - name: mixed
        why: the strategies, in random runs
        generate: mix requests=100
        seeds: 2
