# Tries the numbers one by one.
for guess in range(1, int(input()) + 1):
    print(guess, flush=True)
    if input() == "correct":
        break
