"""Twelve prompts that ask a small language model whether a review is good or bad.

    pip install torch transformers sentencepiece
    occamkit race examples/race/prompts.py --journal prompts.db --baseline plain --html race.html

The reviews are made up by the grammar below, which also gives their labels. So the certificate is
about reviews from this grammar. Put your own labelled rows in their place.
"""

import random
from functools import cache

MODEL = "google/flan-t5-small"

# Each prompt comes with the words that it expects for a good review, and for a bad one.
candidates = {
    "plain": ("{text} Is this positive or negative?", "positive", "negative"),
    "sentiment": ("Review: {text}\nSentiment:", "positive", "negative"),
    "options": (
        "{text}\nWhat is the sentiment?\nOPTIONS:\n- negative\n- positive",
        "positive",
        "negative",
    ),
    "liked": ("Did the writer like it? {text}", "yes", "no"),
    "recommend": ("{text}\nWould this person recommend it? Answer yes or no.", "yes", "no"),
    "again": ("{text}\nWill they buy it again?", "yes", "no"),
    "complaint": ("Is the following a complaint? {text}", "no", "yes"),
    "good or bad": ("{text}\nOverall, is the product good or bad?", "good", "bad"),
    "mood": ("A customer wrote: {text}\nIs the customer happy or unhappy?", "happy", "unhappy"),
    "stars": ("{text}\nHow many stars, 1 or 5?", "5", "1"),
    "thumbs": ("{text}\nThumbs up or down?", "up", "down"),
    "verdict": (
        "Judge by the final verdict. Review: {text} Positive or negative?",
        "positive",
        "negative",
    ),
}

THINGS = ["kettle", "backpack", "lamp", "blender", "keyboard", "tent", "printer", "chair", "radio"]
SAID = {
    True: ["it works well", "it is well made", "I use it every day", "it has never let me down",
           "I cannot fault it", "it is not bad at all", "I bought another", "it earns its keep"],
    False: ["it broke in a week", "it feels cheap", "I sent it back", "it is not worth it",
            "I would avoid it", "it sits in a drawer", "I expected more", "it is hardly usable"],
}  # fmt: skip
FRAMES = [
    "I got this {thing} {when}, and {verdict}.",
    "I got this {thing} {when}. I was told that {other}, but {verdict}.",
    "My old {thing}? Well, {other}. As for the one that I got {when}, {verdict}.",
    "About the {thing} that came {when}: {verdict}, and {also}.",
]
WHEN = [f"in {month}" for month in ("March", "May", "June", "August", "October", "December")]


def review(rng):
    good = rng.random() < 0.5
    verdict, also = rng.sample(SAID[good], 2)
    parts = {"thing": rng.choice(THINGS), "when": rng.choice(WHEN), "also": also}
    text = rng.choice(FRAMES).format(verdict=verdict, other=rng.choice(SAID[not good]), **parts)
    return {"text": text, "good": good}


rng = random.Random(0)
rows = [review(rng) for _ in range(500)]


@cache
def model():
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    return AutoTokenizer.from_pretrained(MODEL), AutoModelForSeq2SeqLM.from_pretrained(MODEL)


def ask(prompt):
    tokenizer, network = model()
    answer = network.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=3)
    return tokenizer.decode(answer[0], skip_special_tokens=True)


def evaluate(candidate, row):
    template, good, bad = candidate
    answer = ask(template.format(text=row["text"])).strip().lower()
    return answer.startswith(good if row["good"] else bad)
