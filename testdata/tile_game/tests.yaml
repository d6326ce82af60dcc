# Each generator explains its arguments in its first lines.
format: 1

stress:
  - puzzle d=1..3 letters=XFBW|XXFFBW|XXXXFBW|XF|XXBW want=far|tie|again|one_press|unreachable|same|twice_running
  - puzzle d=2..3 letters=XFBW|XXXFFFBW want=far|tie|near_miss start=any|white|black copies=0..3
  - puzzle d=2..3 letters=XXXXXXXXXXXXFBW|XXXXXXF|XXXXB|XXXXW want=far|tie|near_miss copies=0..8
  - deep d=2..3 base=1..5 nearer=0|0|1|3
  - extreme kind=staircase|tied|early_tie|long_tie|whole_tie|late_tie|last_tie|routes|doubles|wide|shut_out order=shuffled|shuffled|kept|reversed
  - extreme kind=crowded|long_queue|rising|detour|refrain|trio|near_twins|no_keeps|no_black|no_flips order=shuffled|kept|reversed|inverted

# A group stops at its first failure, so the cases that catch the most come early.
groups:
  - name: samples
    points: 0
    cases:
      - name: sample-1
        why: two presses
        input: |
          2
          BB
          WW
          WW
          BB
          WW
          BX
          XW
          BF
          XB
          FW
          WW
          BW
        answer: 1 2
      - name: sample-2
        why: one changed rule leaves no solution
        input: |
          2
          BB
          WW
          WW
          BB
          WW
          BX
          XW
          BW
          XB
          FW
          WW
          BW
        answer: No solution

  - name: small
    points: 30
    validator_args: max_d=2
    cases:
      - name: one-flip
        why: the smallest puzzle with a solution
        input: |
          1
          W
          B
          F
      - name: untouched-cell
        why: the first cell can be put right, and no rule touches the second
        generate: spelled start=WWWW goal=BBWW rules=FXXX
      - name: interleaved-parts
        why: two parts of the board share no rule, and their presses alternate
        generate: spelled start=WWWW goal=BBBW rules=BWXX,XXBB,XBXX,XXXW
      - name: one-flip-back
        why: a flip turns black to white too
        input: |
          1
          B
          W
          F
      - name: one-black
        why: the rule sets the goal's colour
        input: |
          1
          W
          B
          B
      - name: one-white
        why: the goal is the board whose mask is 0
        input: |
          1
          B
          W
          W
      - name: one-idle
        why: X leaves a white tile alone
        input: |
          1
          W
          B
          X
      - name: one-idle-black
        why: X leaves a black tile alone
        input: |
          1
          B
          W
          X
      - name: one-stays-white
        why: W is no flip
        input: |
          1
          W
          B
          W
      - name: one-stays-black
        why: B is no flip
        input: |
          1
          B
          W
          B
      - name: one-same-cycle
        why: no moves, although two presses also lead back
        input: |
          1
          B
          B
          F
      - name: one-same-idle
        why: no moves, although one press also ends on the goal
        input: |
          1
          W
          W
          X
      - name: one-same-no-return
        why: no moves, and no way back after a press
        input: |
          1
          W
          W
          B
      - name: row-major
        why: tile 2 is at the top right, and a rule is not its own transpose
        input: |
          2
          WW
          WW
          WB
          WW
          XX
          XX
          XB
          XX
          XX
          BX
          XX
          XX
      - name: two-same
        why: no moves at D = 2
        generate: puzzle d=2 want=same
      - name: two-last-tile
        why: only the last tile solves it
        generate: puzzle d=2 want=last_tile
      - name: two-every-tile
        why: all four tiles are needed
        generate: puzzle d=2 want=every_tile
      - name: two-descending
        why: order matters, so the presses cannot be sorted
        generate: puzzle d=2 want=descending
      - name: two-again
        why: a tile is pressed more than once
        generate: puzzle d=2 want=again
      - name: two-twice-running
        why: the same tile twice running is the only shortest way
        generate: puzzle d=2 want=twice_running
      - name: two-tie
        why: the first route is neither the last nor the first from the end
        generate: puzzle d=2 want=tie
        seeds: 3
      - name: two-unreachable
        why: the goal's neighbours can be reached, and it cannot
        generate: puzzle d=2 want=near_miss
      - name: two-deep
        why: seven presses, more than there are tiles
        generate: deep d=2 base=1
      - name: two-deep-flips
        why: seven presses, with rules that mostly flip
        generate: deep d=2 base=2
      - name: two-paints-the-goal
        why: tile 2 paints the goal, and tile 1 also gives it
        input: |
          2
          WW
          WW
          BW
          WW
          FX
          XX
          BW
          WW
          XX
          XX
          XX
          XX
      - name: one-same-white-flip
        why: with the others, every puzzle at D = 1
        generate: spelled start=W goal=W rules=F
      - name: one-same-white-white
        why: with the others, every puzzle at D = 1
        generate: spelled start=W goal=W rules=W
      - name: one-same-black-idle
        why: with the others, every puzzle at D = 1
        generate: spelled start=B goal=B rules=X
      - name: one-same-black-black
        why: with the others, every puzzle at D = 1
        generate: spelled start=B goal=B rules=B
      - name: one-same-black-white
        why: with the others, every puzzle at D = 1
        generate: spelled start=B goal=B rules=W
      # Traps: structures that random rules lack. Each defeats many faulty solvers, and names one.
      - name: trap-cell-1
        why: defeats a solver that ignores a cell that is the last and untouched
        generate: spelled start=BWBW goal=WWBB rules=FXXX,XXXX,XXWX
      - name: trap-cell-2
        why: defeats a solver that ignores a cell that every rule paints white
        generate: spelled start=WBBB goal=BWBB rules=FWBW,FWBW,FWBW,FWBW
      - name: trap-cell-3
        why: defeats a solver that ignores a cell that every rule paints black
        generate: spelled start=BWWW goal=WWWW rules=WWBW,WWBW,WWBW,WWBW
      - name: trap-cell-4
        why: defeats a solver that ignores a cell that is the first and untouched
        generate: spelled start=BBWW goal=WWBB rules=XXXB,XXXX,XXXX,XFFF
      - name: trap-cell-5
        why: defeats a solver that ignores a cell that is the last and untouched
        generate: spelled start=WWWW goal=BWWB rules=FXXX,FXXX,FXXX,FXXX
      - name: trap-cell-6
        why: defeats a solver that ignores a cell that rules only paint black, where just one rule flips
        generate: spelled start=WBBB goal=BWBB rules=BXXB,XXXX,XXXX,XWFX
      - name: trap-cell-7
        why: defeats a solver that ignores a cell that every rule paints black
        generate: spelled start=WWWW goal=BWWW rules=XFXB,FFXB,FFXB,FFXB
      - name: trap-give-up-1
        why: defeats a solver that gives up if all rules are the same, and one press fails
        generate: spelled start=BBBB goal=WBBB rules=WXFX,WXFX,WXFX,WXFX
      - name: trap-give-up-2
        why: defeats a solver that gives up if an untouched cell is black, where two rules work
        generate: spelled start=BWBB goal=WWBW rules=XXXX,WXXX,WXXX,XXXW
      - name: trap-give-up-3
        why: defeats a solver that gives up if all rules are the same, and one press fails
        generate: spelled start=WBWB goal=BBWB rules=BFFF,BFFF,BFFF,BFFF
      - name: trap-give-up-4
        why: defeats a solver that gives up if two cells with the same rules differ in the goal, where no rule paints
        generate: spelled start=WWWB goal=WWBW rules=FFXX,FFXX,FFFF,FFFF
      - name: trap-give-up-5
        why: defeats a solver that gives up if no rule can give a cell its colour, right as it is, where rules paint only white
        generate: spelled start=BWWB goal=BBBW rules=WXXX,XFXX,XXFX,XXXF
      - name: trap-give-up-6
        why: defeats a solver that gives up if first presses change even counts and an odd count differs, where just one rule flips
        generate: spelled start=WWWW goal=WBBB rules=XXXX,FFFF,XXXX,WXXX
      - name: trap-give-up-7
        why: defeats a solver that gives up if white must grow and no rule has W, where the start is one colour
        generate: spelled start=BBBB goal=WWBB rules=BXXX,FFFF,BXBX,BBBX
      - name: trap-give-up-8
        why: defeats a solver that gives up if of two cells with the same rules only one must change, where one rule works
        generate: spelled start=WWWB goal=WWWW rules=XXXX,XXXX,XXXX,FWXW
      - name: trap-parts-1
        why: defeats a solver that sorts the answers of independent parts
        generate: spelled start=BBWW goal=WBWB rules=XXXX,BXXX,XXXF,FXFX
      - name: trap-parts-2
        why: defeats a solver that skips an independent part with no solution
        generate: spelled start=WBBB goal=BWBW rules=XWWW,FXXX
      - name: trap-parts-3
        why: defeats a solver that orders independent parts by their first press
        generate: spelled start=BBWB goal=WBBB rules=XFXX,FXXX,XXFF,XFXF
      - name: trap-parts-4
        why: defeats a solver that skips an independent part with no solution
        generate: spelled start=BWBB goal=BBWB rules=XFXX,XXBX
      - name: trap-prune-1
        why: defeats a solver that never alternates two tiles
        generate: spelled start=BBBW goal=BBBB rules=XXXX,FXXW,FFFF
      - name: trap-prune-2
        why: defeats a solver that runs A* on wrong cells over the most that a first press changes
        generate: spelled start=WWBW goal=WWBB rules=FFWW,FFWW,FFBB,FFBB
      - name: trap-prune-3
        why: defeats a solver that never makes a press that keeps the count of black, where every cell must change
        generate: spelled start=BBWW goal=WWBB rules=FXFB,WWWW,FFXX,FBFX
      - name: trap-prune-4
        why: defeats a solver that never presses a tile that paints more than 3 times
        generate: spelled start=WWWW goal=WBWW rules=XXXX,XWXW,FFWF,XXBW
      - name: trap-rule-1
        why: defeats a solver that drops a rule that fills the board
        generate: spelled start=BWWW goal=WWWW rules=BBBB,XXXX,BBBB,FFFF
      - name: trap-rule-2
        why: defeats a solver that drops a rule that clears the board
        generate: spelled start=BBBB goal=BWWW rules=BXXX,WWWW,BXXX,BXXX
      - name: trap-rule-3
        why: defeats a solver that drops a rule that is part of another, where rules paint only black
        generate: spelled start=BBWB goal=BWWB rules=FXXX,FFFX,FFFX,BBBF
      - name: trap-rule-4
        why: defeats a solver that drops a rule that follows an idle one, where every cell must change
        generate: spelled start=WWWW goal=BBBB rules=XFXX,XXXX,XXFF,FXXX
      - name: trap-rule-5
        why: defeats a solver that drops a rule that has a later copy, where no cell is painted in both colours
        generate: spelled start=WWWW goal=BBBB rules=FBWW,FXXX,FBWW,FXFF
      - name: trap-shortcut-1
        why: defeats a solver that takes a rule that flips just the wrong cells for the answer
        generate: spelled start=BWWB goal=BWWW rules=XXXB,XXXB,XXXW,XXXF
      - name: trap-shortcut-2
        why: defeats a solver that says that no moves are needed when no press changes the start
        generate: spelled start=BWWW goal=WWWW rules=XXWW,XXWW,XXWW
      - name: trap-shortcut-3
        why: defeats a solver that misses the goal at the start if no press leads back
        generate: spelled start=WWWW goal=WWWW rules=FFBB,BBBB,BBBB,BBBB
      - name: trap-shortcut-4
        why: defeats a solver that misses the goal at the start if no press leads back
        generate: spelled start=WBWW goal=WBWW rules=XWXX,XWXX,XXBX,XWXX
      - name: trap-shortcut-5
        why: defeats a solver that takes a start that is the goal turned or mirrored for solved, where no rule flips
        generate: spelled start=BBWW goal=WWBB rules=BWWB,WWXX,BBBB,WBBW

  - name: ordinary
    points: 30
    validator_args: max_presses=10
    cases:
      - name: all-idle
        why: no rule does anything
        generate: puzzle letters=X want=unreachable
      - name: twice-running
        why: a rule that paints and flips is not undone by a second press
        generate: puzzle want=twice_running
        seeds: 2
      - name: same
        why: no moves at D = 3
        generate: puzzle want=same
      - name: same-white
        why: no moves, on the board whose mask is 0
        generate: puzzle want=same start=white
      - name: one-press
        why: an answer of a single press
        generate: puzzle want=one_press
      - name: one-press-tie
        why: identical rules, of which the lowest must be named
        generate: puzzle want=one_press copies=6
        seeds: 2
      - name: last-tile
        why: only tile 9 solves it
        generate: puzzle want=last_tile
      - name: from-white
        why: the start is mask 0, which looks like no parent
        generate: puzzle start=white
      - name: from-black
        why: the start is the last of the 512 boards
        generate: puzzle start=black
      - name: to-white
        why: the goal is mask 0
        generate: puzzle goal=white letters=XXFFBW
      - name: to-black
        why: the goal is the last of the 512 boards
        generate: puzzle goal=black letters=XXFFBW
      - name: through-white
        why: the only route passes through the all-white board
        input: |
          3
          BBB
          BBB
          BBB
          BWW
          WWW
          WWW
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          FXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          WWW
          WWW
          WWW
      - name: through-black
        why: the only route passes through the all-black board
        input: |
          3
          WWW
          WWW
          WWW
          BBB
          BBB
          BBW
          XXX
          XXX
          XXF
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
          BBB
          BBB
          BBB
          XXX
          XXX
          XXX
          XXX
          XXX
          XXX
      - name: random
        why: uniformly random rules, with the farthest goal
        generate: puzzle
        seeds: 3
      - name: only-flips
        why: rules that commute, so all 9 presses in order
        generate: puzzle letters=XF want=every_tile
      - name: spare-flips
        why: several sets of flips give the goal, and elimination finds the wrong one
        generate: puzzle letters=XF want=far seed=7
      - name: near-twins
        why: rules that differ in one cell are no copies
        generate: extreme kind=near_twins order=kept
      - name: no-flips
        why: rules that only paint, so the order decides everything
        generate: puzzle letters=XXXBW
        seeds: 2
      - name: no-flips-nine
        why: the most presses that paint alone can need, to change every cell
        generate: extreme kind=no_flips order=reversed
      - name: no-flips-unreachable
        why: no solution under rules that only paint
        generate: puzzle letters=XXBW want=near_miss
      - name: no-keeps
        why: no rule leaves a cell alone
        generate: puzzle letters=FFFFBW
      - name: overwrites
        why: every rule paints the whole board
        generate: puzzle letters=BW
      - name: mostly-idle
        why: many presses change nothing
        generate: puzzle letters=XXXXXXXXXXXXFBW
        seeds: 2
      - name: descending
        why: the presses fall, so sorting or reversing them is wrong
        generate: puzzle want=descending
      - name: unique
        why: only one shortest route
        generate: puzzle want=unique letters=XXFFBW
      - name: again
        why: a tile is pressed more than once
        generate: puzzle want=again
      - name: thrice
        why: a tile is pressed three times
        generate: puzzle want=thrice letters=XXFFBW
        seeds: 2
      - name: only-twice
        why: the whole answer is one tile, twice
        generate: puzzle want=only_twice
      - name: refrain
        why: three tiles, and then the same three, are no idle cycle
        generate: extreme kind=refrain order=kept
      - name: three-tiles
        why: nine presses, although only three tiles do anything
        generate: extreme kind=trio order=reversed
      - name: detour
        why: five presses running each leave more cells wrong
        generate: extreme kind=detour order=kept
      - name: opposite
        why: every cell must change
        generate: puzzle goal=opposite
      - name: unreachable
        why: no solution under random rules
        generate: puzzle want=unreachable
      - name: unreachable-white
        why: no solution, and the goal is mask 0
        generate: puzzle want=unreachable goal=white
      - name: unreachable-flips
        why: half of all boards can be reached, by routes without end
        generate: puzzle letters=XF want=unreachable copies=1
      - name: near-miss
        why: nearly every board can be reached but the goal
        generate: puzzle want=near_miss letters=XXXFFFBW
        seeds: 2
      - name: shut-out
        why: 510 boards can be reached, some only by 15 presses, and the goal cannot
        generate: extreme kind=shut_out
      - name: wide
        why: 398 boards are at one distance, and the goal lies beyond them
        generate: extreme kind=wide order=kept
      - name: long-queue
        why: 415 boards wait at once, and a queue with room for 400 loses the route
        generate: extreme kind=long_queue order=kept
      - name: crowded
        why: the only route leads through the 361st board at its distance, which a beam or a short queue drops
        generate: extreme kind=crowded order=kept
      # Traps: structures that random rules lack. Each defeats many faulty solvers, and names one.
      - name: trap-cell-8
        why: defeats a solver that ignores a cell that every rule paints black
        generate: spelled start=BWBWWBWWB goal=WBWBWWBBB rules=FBFBWBBBB,FBFBWBBBB,FBFBWBBBB,FBFBWBBBB,FBFBWBBBB,FBFBWBBBB,FBFBWBBBB,FBFBWBBBB,FBFBWBBBB
      - name: trap-cell-9
        why: defeats a solver that ignores a cell that is the first and untouched
        generate: spelled start=BBBBBBBBB goal=WWWWWWWWW rules=XFXXXXXXX,XXXXXXFXX,XXFXXXXXX,XXXXXXXFX,XXXFXXXXX,XXXXXXXXF,XXXXFXXXX,XXXXXXXXX,XXXXXFXXX
      - name: trap-cell-10
        why: defeats a solver that ignores a cell that is the last and untouched
        generate: spelled start=WWWWWWWWW goal=BWWWWWBWB rules=XXXXXXBXX,BXXXXXXXX
      - name: trap-cell-11
        why: defeats a solver that ignores a cell that every rule paints white
        generate: spelled start=WWWWWWWWW goal=BBBBBBBBB rules=WXXXWBXXX,FXXXWBXXF,FBXXWBFXX,FXXXWFFXX,WWXXWFXFX,FWXXWFXFX,FWBBWFFXB,WWBBWWBWW,FXBBWBFXX
      - name: trap-cell-12
        why: defeats a solver that ignores a cell that is untouched and starts black
        generate: spelled start=WBBBWBWBW goal=BWBBWBBWW rules=XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,BWXXXXFXW
      - name: trap-cell-13
        why: defeats a solver that ignores a cell that every rule paints white
        generate: spelled start=BWWBWBBBB goal=WWWWBWBWW rules=WWWWFFWFF,WWWWFFWFF,WWWWFFWFF,WWWWFFWFF,WWWWFFWFF,WWWWFFWFF,WWWWFFWFF,WWWWFFWFF,WWWWFFWFF
      - name: trap-cell-14
        why: defeats a solver that ignores a cell that is the first and untouched
        generate: spelled start=WWWWWWWWW goal=BBBBBBBBB rules=XXXXFFXFX,XFFXFFXFX,XFFXFFXFX,XXWXBBXFX,XFXXFFFFX,XFXXFFXFF,XXXFFFFFX,XFFXFFXFF,XXFXFFXFX
      - name: trap-give-up-9
        why: defeats a solver that gives up if white must grow and no rule has W
        generate: spelled start=BWWWBWBBB goal=WBBBWBWWW rules=XBXXXXXXX,XXXXXXFXX,XXFXXXXXX,XXXXXXXFX,XXXFXXXXX,XXXXXXXXF,XXXXFXXXX,FXXXXXXXX,XXXXXFXXX
      - name: trap-give-up-10
        why: defeats a solver that gives up if all rules are the same, and one press fails
        generate: spelled start=BBWWWWBBW goal=BBWWBWBBW rules=XXXXXXXXX,XFFFBFFFX
      - name: trap-give-up-11
        why: defeats a solver that gives up if first presses change even counts and an odd count differs
        generate: spelled start=WBWWWWWWB goal=WBWWWWWBB rules=XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXXXXXFXF,XXXXXXXXX,XBXXFXXBX
      - name: trap-give-up-12
        why: defeats a solver that gives up if no rule leaves the goal as it is, where rules paint only black
        generate: spelled start=BBBBWBBBW goal=WWWWWWWWW rules=FFFFFFFFF,FFFFFFFFF,FFFFFFFFF,FFFFFFFFF,FFFFFFFFF,FFFFFFFFF,FFFFFFFFF,FFFFFFFFF,BBBFBFBBB
      - name: trap-give-up-13
        why: defeats a solver that allows only 2 presses for each working rule
        generate: spelled start=WWBWWBWWW goal=BWWBBBBBW rules=XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XFXXFFWXX,BWFXBFWBX,XWFFFFFFX
      - name: trap-give-up-14
        why: defeats a solver that allows only 3 presses for each rule that paints, where no cell is painted in both colours
        generate: spelled start=WBBBBBBBW goal=BWWWWWWWB rules=FXXXXXXXX,XFXXXXXXX,XXWXXXXXX,XXXFXXXXX,XXXXFXXXX,XXXXXFXXX,XXXXXXFXX,XXXXXXXFX,XXXXXXXXB
      - name: trap-give-up-15
        why: defeats a solver that gives up if a cell is untouched, where no rule paints
        generate: spelled start=BBBWWBWBW goal=BBBWWBWBB rules=XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXXXXXXXF
      - name: trap-give-up-16
        why: defeats a solver that allows only 2 presses for each working rule
        generate: spelled start=BWBWBBWWW goal=WWBWWWWBB rules=FXBWXBWFF,FXFWFWFFB,FXFWFWFFB,FXFWFWFFB,FXBWXBWFF,FXFWFWFFB,FXFWFWFFB,FXFWFWFFB,FXBWXBWFF
      - name: trap-give-up-17
        why: defeats a solver that gives up if an untouched cell is black, where no two rules share a cell
        generate: spelled start=WWBBWBBWB goal=WWBWWWBWW rules=XXXXXXXXX,XXXXWXXXW,XWXWXXXXX,XXXXXWXWX
      - name: trap-give-up-18
        why: defeats a solver that gives up if white must grow and no rule has W, where a cell is untouched
        generate: spelled start=WBBWBBBBB goal=WBBWBBBWW rules=XXXXXXXXX,XXXXXXBXX,XXXXXFXXX,XXXXFXXXX,XXXXFFXXX,FXXXXFXXX,XXXXXXXFX,XFXXXXXXF,FFXXXXXXX
      - name: trap-parts-5
        why: defeats a solver that skips an independent part with no solution
        generate: spelled start=BBBBBBBBB goal=BBBBBBBBW rules=XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,BXBBXXXXX,XXXXXXXXX,XXXXXBBXB
      - name: trap-prune-5
        why: defeats a solver that never lets 4 more cells be wrong than at the start, where no cell is painted in both colours
        generate: spelled start=BWBBBBBBB goal=BBBBBBBBB rules=WBFWXWFFX,XXXXXFFFF,XXFXXFFFX,XXFXXXFFF,XXFXXFXFX,XXXXXXFFX,XFXXXFFFX,XXFXXXFFX,XXFXXFXFX
      - name: trap-prune-6
        why: defeats a solver that never presses a higher tile next if they share no cell, where a rule paints the whole board
        generate: spelled start=WWWWBWWWW goal=WWWWWWBWW rules=XXXXXXXXX,WXXXXWXXX,WXWXXXXXX,WWXXXXWXX,XWXWXXXXX,XWXXWXXWW,BBBBBBBBB,XXXXXXWXX,XWWWXXWXX
      - name: trap-prune-7
        why: defeats a solver that never presses a tile with no X twice running, where a rule paints the whole board
        generate: spelled start=WWBWWBBWB goal=BBBWWWWWB rules=XXXFXFXXX,WWWWWBBBW,BWBBBBBBB,XXXXXXXXX,XXXXXXXXX,XXXXXXXXX,XXBBBBXXX,BFFFFFFFB,WFFFWFFFF
      - name: trap-prune-8
        why: defeats a solver that never presses two tiles running that only flip, where a rule paints the whole board
        generate: spelled start=BWBBBWBBB goal=BBBBBBBWW rules=FXXXXXXXX,XFXXXXXXX,XXFXXXXXX,XXXFXXXXX,XXXXFXXXX,XXXXXFXXX,XXXXXXFXX,XXXXXXXXX,WWWWWWWWW
      - name: trap-prune-9
        why: defeats a solver that never makes a press that adds 6 wrong cells, where no cell is painted in both colours
        generate: spelled start=BBBBBBBBB goal=BBBWBBBBB rules=FFFWBFFFF,FFFWBFFFF,FFFWBFFFF,FFFWBFFFF,FFFWBFFFF,FFFWBFFFF,FFFWBFFFF,FFFWBFFFF,FFFWBFFFF
      - name: trap-rule-6
        why: defeats a solver that drops a rule that is an earlier one in the opposite colours
        generate: spelled start=BWWWBBBBW goal=BBWWBWWWW rules=XWXXXXXXF,XBXXXXXXF,XXXXXXXXF,XXWWWXWXX,XXXXXBXFF,XXXXXWXXF,XXXWXXWXX,XXXXXWXFF,XXXWXXWXX
      - name: trap-rule-7
        why: defeats a solver that drops a rule that paints a cell wrong that no rule flips, where a cell is untouched
        generate: spelled start=WBBBBBWWB goal=WWBBWWBWW rules=XXXXXXXXX,XXBXXXXXX,XXXXXXXXB,XXBXXXXXX,XXWXXXXXX,XXWXXXXXW,XXWXXXXXX,XXXXXXXXX,XFXXFFFXX
      - name: trap-rule-8
        why: defeats a solver that drops a rule that acts on a black board like an earlier one, where rules paint only white
        generate: spelled start=BWBBWBBBW goal=BBBBBBBBB rules=WWWWWWWWW,FFFFFFFFF,FFFFFFFFF,FFFFFFFFF,WWWWWWWWW,FFFFFFFFF,WWWWWWWWW,WWWWWWWWW,FFFFFFFFF
      - name: trap-rule-9
        why: defeats a solver that drops a rule that differs from an earlier one only in cells that start right, where rules paint only black
        generate: spelled start=WWBBWWWBB goal=WWWBWWWBB rules=BXXXXXXXX,XBXXXBBXB,XXXXBXXXX,XBXBXXXBX,XBXBBXXXX,XBXBXXXBX,FFFFFFFFF,XBXXBXBXX,XXXBXXXXB
      - name: trap-shortcut-6
        why: defeats a solver that takes a rule with the goal's paint for the answer
        generate: spelled start=BBBBBBBBB goal=WWWWWWWWW rules=WXWXFXXXX,FWFFBFXXX,FWFWFWFFF,XFXXFXXFX,FWFFFFWBW,XXXXXXXWX,XXXXXXXXX,WWWWWWWWW,FFFFFFFFF
      - name: trap-shortcut-7
        why: defeats a solver that takes a rule that flips just the wrong cells for the answer
        generate: spelled start=WWWWWWWWW goal=BBBBBBBBB rules=WBBFWBFFB,XXXXXXXBX,XBWXBXBXX,WWWWWWWWW,WBBWBWFFB,FBXFFBBFX,BBBBBBBBB,XXXXXXXXX,FFFFFFFFF

  - name: ties
    points: 20
    validator_args: max_presses=10 min_routes=2
    cases:
      - name: long-tie
        why: ties on a long route, where a search from both ends meets in several places
        generate: puzzle want=tie letters=XXXFFFBW
        seeds: 5
      - name: tie
        why: the first route is neither the last nor the first from the end
        generate: puzzle want=tie
        seeds: 5
      - name: late-tie
        why: the shortest routes differ only in their last presses
        generate: puzzle want=late_tie
        seeds: 3
      - name: tie-against-sum
        why: the first route has the larger sum and more different tiles
        generate: puzzle want=tie_against_sum
        seeds: 2
      - name: tie-of-copies
        why: identical rules, all along the route
        generate: puzzle want=tie copies=4 letters=XXFFBW
        seeds: 2
      - name: tie-of-flips
        why: different sets of flips of the same size
        generate: puzzle want=tie letters=XXF copies=1
      - name: tie-of-paints
        why: a greedy choice from the last press backwards is wrong
        generate: puzzle letters=XXXBW want=tie seed=1
      # Traps: structures that random rules lack. Each defeats many faulty solvers, and names one.
      - name: trap-parts-6
        why: defeats a solver that sorts the answers of independent parts
        generate: spelled start=BBBBBBBBB goal=BBBWBWBBB rules=XXFXXXXXX,XXXXXXXXX,XXFBXXXXX,XXXXBXXXX,XXXXBXXWX,XXXXFXXWX,XXXXFFXXX,XXXXFXXXX,XXFFXXXXF
      - name: trap-parts-7
        why: defeats a solver that orders independent parts by their first press
        generate: spelled start=WBWBWBWBW goal=BWBBBWBBW rules=XXFXXXXXX,WFXXXXXFX,XXFXXXXXX,FXXXXFFXX,XFXXXFXFX,XXXXXFXXF,XXXXXXXXX,XXXXFXXXX,XXXXXFFFF
      - name: trap-prune-10
        why: defeats a solver that runs A* on wrong cells over D, where a rule paints the whole board
        generate: spelled start=BWWBWBWBB goal=WBWWBWBBB rules=XXXBXBXXX,XXXXXXXXX,XWXXXXXBX,FFFFFFFFF,BWBBWBBWB,BFBXBXBFB,FBFFWFWBW,XBXWBWWFW,FBFBFBFFF

  - name: deep
    points: 20
    validator_args: min_presses=11
    cases:
      - name: seventeen
        why: the most presses that a puzzle can need, to change only the first cell
        generate: extreme kind=staircase order=kept
      - name: deep-early-tie
        why: routes part at the first press and meet at the 15th, so a key of 32 bits compares them wrongly
        generate: extreme kind=early_tie
        seeds: 2
      - name: deep-long-tie
        why: routes part at the second press and meet at the 16th, so the last 14 presses compare them wrongly
        generate: extreme kind=long_tie seed=2
      - name: seventeen-tied
        why: the longest answer, with ties all along it
        generate: extreme kind=tied
        seeds: 2
      - name: seventeen-nines
        why: tile 9 is pressed nine times, first and last too, to change only the last cell
        generate: extreme kind=staircase order=reversed
      - name: seventeen-shuffled
        why: the goal is the last of all 512 boards that a search finds
        generate: extreme kind=staircase
      - name: deep-late-tie
        why: two routes of 16 presses share their first 14, so at four bits a press a double takes them for equal
        generate: extreme kind=late_tie seed=1
      - name: deep-late-tie-kept
        why: the same puzzle, with other numbers
        generate: extreme kind=late_tie order=kept
      - name: deep-last-tie
        why: two routes of 16 presses differ only in the last
        generate: extreme kind=last_tie order=kept
      - name: deep-whole-tie
        why: routes part at the first press and meet at the 16th, so the last 15 presses compare them wrongly
        generate: extreme kind=whole_tie seed=4
      - name: seventeen-no-keeps
        why: the longest answer, although no rule leaves a cell alone
        generate: extreme kind=no_keeps
      - name: deep-no-black
        why: 15 presses, although no rule paints black
        generate: extreme kind=no_black order=kept
      - name: rising
        why: 13 presses raise the bit mask, so sweeps over the boards gain one press at a time
        generate: extreme kind=rising order=kept
      - name: falling
        why: the same, for sweeps in the other direction
        generate: extreme kind=rising order=inverted
      - name: rising-reversed
        why: the same, for a mask whose highest bit is the first cell
        generate: extreme kind=rising order=reversed
      - name: most-routes
        why: 8,928,000 shortest routes are too many to list
        generate: extreme kind=routes
      - name: most-doubles
        why: six times, a tile is pressed twice running
        generate: extreme kind=doubles order=kept
      - name: eleven
        why: past any depth that random rules need
        generate: deep base=2 nearer=5
      - name: thirteen
        why: an odd length, which a search from both ends splits unevenly
        generate: deep base=3 nearer=3
      - name: fifteen
        why: fills 60 bits at four bits a press
        generate: deep base=4 nearer=1
      - name: sixteen-a
        why: 16 presses fill 64 bits at four bits a press
        generate: deep base=1
      - name: sixteen-b
        why: 16 presses fill 64 bits at four bits a press
        generate: deep base=2
      - name: deep-tie-a
        why: long routes, with a tie in their first presses
        generate: deep base=1 tied=1
      - name: deep-tie-b
        why: long routes, with a tie in their first presses
        generate: deep base=2 tied=1
      # Traps: structures that random rules lack. Each defeats many faulty solvers, and names one.
      - name: trap-give-up-19
        why: defeats a solver that gives up if every rule that paints has a wrong colour, where every cell must change
        generate: spelled start=WWWBBWWWB goal=BBBWWBBBW rules=FXXFXBXFB,XXXFXFFWF,WFFBFBXXB,XXXXXXXXX,FXXBXFBXW,BXXXXXBWX,FXWXWWFXX,FXXBXXBBX,FXXXXXXFX
      - name: trap-order-1
        why: defeats a solver that breaks ties by the cells changed, where the board has independent parts
        generate: spelled start=WWWWWWWWW goal=WWBBBBBWW rules=FFXFFBBFX,XXFXXXXXF,XXFXXXXXF,BBXWBBXFX,XXFXXXXXB,XWXBXXXBX,XXXXXXXXX,FWXFFWFWX,BFXBFFBFX
      - name: trap-prune-11
        why: defeats a solver that never presses a tile that paints all that the one before painted, where the goal is one colour
        generate: spelled start=WBWBWBWBW goal=WWWWWWWWW rules=FFFBFFFFF,BWFFWFBFW,FFFFFFFFB,FFBFFFWFF,FFFFFFFFF,FFFWWBFFW,FBWBWFBFF,FFFFBFFFF,FFFWFWBFF
      - name: trap-prune-12
        why: defeats a solver that never presses a tile that only flips more than twice, where a cell is untouched
        generate: spelled start=BBWWWWBBB goal=WBWWWWBWB rules=XXXXXWWXX,XXXXXXXFX,XBBXBFWWX,XXXXXXXFX,FFFFFFFFX,XXBWXXFXX,XXXWBWFWX,XXXXBWFWX,XXXXXXWWX
      - name: trap-rule-10
        why: defeats a solver that drops a rule that clears the board
        generate: spelled start=BWWWBWBBW goal=BBWWBWBWW rules=WWWWWWWWW,BWWWWXXXX,FFFFFFFFF,FFFFFFFFF,BWWWBWWXX,WXXXXXXXX,BWBXXXXXX,WBBBWWXXX,WBBWXXXXX
