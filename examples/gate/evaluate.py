"""Stands for your own evaluation: it prints one row for each example, with an id."""

import random

THRESHOLD = 0.5  # What a pull request might change.

examples = random.Random(0)
print("id,label,prediction")
for number in range(2000):
    signal = examples.random()
    label = signal + examples.gauss(0, 0.1) > 0.5
    print(f"{number},{label},{signal > THRESHOLD}")
