# Halves the range with each guess.
low = 1
high = int(input())
reply = ""
while reply != "correct":
    guess = (low + high) // 2
    print(guess, flush=True)
    reply = input()
    if reply == "higher":
        low = guess + 1
    else:
        high = guess - 1
