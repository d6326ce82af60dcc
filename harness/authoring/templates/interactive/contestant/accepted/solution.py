# Halves the range with each guess.
low, high, reply = 1, int(input()), ""
while reply != "correct":
    guess = (low + high) // 2
    print(guess, flush=True)
    reply = input()
    low, high = (guess + 1, high) if reply == "higher" else (low, guess - 1)
