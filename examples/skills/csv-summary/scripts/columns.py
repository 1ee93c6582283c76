"""Describes each column of a UTF-8 table. Usage: columns.py FILE [DELIMITER]"""

import csv
import re
import sys
from collections import Counter
from decimal import Decimal

NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def describe(values):
    filled = [value for value in values if value]
    facts = f"{len(values) - len(filled)} empty, {len(set(filled))} distinct"
    if filled and all(NUMBER.fullmatch(value) for value in filled):
        numbers = [Decimal(value) for value in filled]
        return f"number, {facts}, min {min(numbers)}, max {max(numbers)}, sum {sum(numbers)}"
    common = ", ".join(f"{value[:40]!r} x{count}" for value, count in Counter(filled).most_common(3))
    return f"text, {facts}, most common: {common or 'none'}"


def main(path, delimiter=","):
    with open(path, newline="", encoding="utf-8-sig") as file:
        reader = csv.reader(file, delimiter="\t" if delimiter == "tab" else delimiter)
        table = [tuple(cell.strip() for cell in row) for row in reader if "".join(row).strip()]
    if not table:
        sys.exit(f"{path} has no rows.")
    header, *rest = table
    rows = [row for row in rest if len(row) == len(header)]
    print(f"{len(rows)} rows, {len(rows) - len(set(rows))} repeated, {len(rest) - len(rows)} left out for their width")
    for index, name in enumerate(header):
        print(f"{name}: {describe([row[index] for row in rows])}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        sys.exit(f"Cannot read {sys.argv[1]} as a UTF-8 table: {error}")
