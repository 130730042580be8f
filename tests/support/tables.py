"""Small generated tables with known labels."""

import csv
import io
import random

CLASSES = ["cat", "dog", "fox"]


def to_csv(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue().encode()


def other_than(label):
    return CLASSES[CLASSES.index(label) - 1]


PAYEES = {"Stripe Fee": "Fees", "Corner Cafe": "Food", "Bäckerei Öz": "Food", "City Rail": "Travel"}


def payments(count=200, *, seed=0, labeled=None):
    """A statement whose payees tell the class, its true labels, and each row's payee."""
    rng = random.Random(seed)
    payees = rng.choices(list(PAYEES), k=count)
    header, rows = ["reference", "currency", "channel", "payee", "amount"], []
    for position, payee in enumerate(payees):
        row = [f"R{seed}-{position:05}", "EUR", rng.choice(["card", "online"]), payee]
        label = PAYEES[payee] if position < (labeled or 0) else ""
        rows.append([*row, f"{rng.uniform(1, 99):.2f}"] + [label] * (labeled is not None))
    header += ["label"] * (labeled is not None)
    return to_csv(header, rows), [PAYEES[each] for each in payees], payees


def animals(count=300, *, labeled=None, spread=0.8, seed=0, first_id=0, wrong=0):
    """A CSV with numbers, a category and blanks, and its true labels.

    With `labeled`, it has a `label` column that is filled in for that many rows, the
    first `wrong` of them wrongly.
    """
    rng = random.Random(seed)
    truth = [rng.choice(CLASSES) for _ in range(count)]
    rows = []
    for position, label in enumerate(truth):
        centre = 3 * CLASSES.index(label)
        weight = f"{rng.gauss(centre, spread):.3f}"
        height = "" if rng.random() < 0.05 else f"{rng.gauss(-centre, 2 * spread):.3f}"
        row = [f"A-{first_id + position:05}", weight, height, rng.choice(["brown", "grey", ""])]
        given = other_than(label) if position < wrong else label
        rows.append(row if labeled is None else [*row, given if position < labeled else ""])
    header = ["tag", "weight", "height", "coat"] + ["label"] * (labeled is not None)
    return to_csv(header, rows), truth
